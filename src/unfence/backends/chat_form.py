"""Moved to `wire.history`."""

from unfence.wire.history import *  # noqa: F403
