"""A kind of target made as docs/architecture.md says, to show that nothing else needs to know of it."""

import io
import json
import re
import sys
from dataclasses import asdict, dataclass
from types import SimpleNamespace

import pytest
from log_support import as_json

import unfence
from unfence.batch import process_file
from unfence.reply.growing import GrowingReply
from unfence.targets import stored
from unfence.targets.protocol import Target
from unfence.testing import Scripted


@dataclass(frozen=True)
class Bullets(unfence.TargetOf[list[str]]):
    _kind = "bullets"

    sign: str = "-"


class TextSoFar:
    value = ""

    def feed(self, chunk):
        self.value += chunk

    def snapshot(self):
        return self.value


class BulletsTarget(Target[list[str]]):
    def read(self, scan, reading, trail):
        if found := re.findall(rf"(?m)^{re.escape(self.given.sign)} (.+)", scan.text):
            return found
        raise unfence.ReplyError("no_answer", [unfence.Problem("there is no list")])

    def preview(self, limits):
        return GrowingReply(TextSoFar)

    def instructions(self):
        return f"Start each line with {self.given.sign}"

    def stored(self):
        return stored.StoredTarget.of("bullets", "bullets", asdict(self.given))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    module = SimpleNamespace(target_for=BulletsTarget, restored=lambda definition: Bullets(**definition))
    monkeypatch.setitem(sys.modules, "unfence.targets.bullets", module)
    monkeypatch.setitem(stored._MODULES, "bullets", "bullets")


REPLY = "<think>\n* draft\n</think>\n* tea\n* jam"


def test_it_is_parsed_and_streamed():
    assert unfence.parse(REPLY, unfence.prepare(Bullets("*"))) == ["tea", "jam"]
    stream = unfence.Stream(Bullets("*"))
    stream.feed(REPLY)
    assert (stream.partial.split(), stream.finish()) == (["*", "tea", "*", "jam"], ["tea", "jam"])


def test_it_is_asked_for_logged_and_replayed(tmp_path):
    model, log = Scripted("No.", REPLY), tmp_path / "log.db"
    assert unfence.ask(model, "What to buy?", Bullets("*"), log=log) == ["tea", "jam"]
    assert model.requests[0].messages[0]["content"].endswith("Start each line with *")
    assert as_json(log, "replay")["same"] == 2


def test_it_is_read_in_a_batch():
    output = io.BytesIO()
    process_file(io.BytesIO(json.dumps({"reply": REPLY}).encode()), output, Bullets("*"), jobs=1)
    assert json.loads(output.getvalue())["result"]["value"] == ["tea", "jam"]
