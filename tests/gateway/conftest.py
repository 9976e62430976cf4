import threading
from contextlib import ExitStack
from functools import cache

import pytest
from gateway_support import gateway

from unfence.gateway import early_text, exchange


@pytest.fixture(scope="module")
def before():
    """The module's one gateway before a kind of upstream."""
    with ExitStack() as stack:
        yield cache(lambda upstream: stack.enter_context(gateway(upstream=upstream)))


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def no_holding(monkeypatch):
    monkeypatch.setattr(early_text, "HELD_SECONDS", 0)


@pytest.fixture
def quick_comments(monkeypatch):
    monkeypatch.setattr(exchange, "KEEP_ALIVE_SECONDS", 0.02)
