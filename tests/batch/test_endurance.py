"""Ten thousand rows against a server that fails in every way, with the command killed and resumed."""

import json
import os
import re
import signal
import subprocess
import sys
from collections import Counter

import pytest
from batch_support import COUNT, table_in
from loopback import Response, Server, error, json_response, lines, ollama

ROWS, JOBS = 10_000, 4
AT_ONCE = {"retry_after_ms": "0"}
NESTED = {"raw": json.dumps({"error": {"message": "The prompt is too long."}})}

# Each strikes at one row in a thousand, by the row's last three digits.
EVERY_TIME = {
    100: ("backend", error(500, "It broke.", AT_ONCE)),
    101: ("backend", error(429, "Rate limit reached.", AT_ONCE)),
    200: ("rejected", error(429, "Request too large for m on tokens per min.")),
    300: ("rejected", error(400, "Provider returned error", metadata=NESTED)),
    400: ("no_answer", ollama("I cannot.")),
}
AT_FIRST = {
    450: error(500, "It broke.", AT_ONCE),
    500: error(503, "Overloaded.", AT_ONCE),
    550: json_response([{"error": {"code": 429, "message": "Quota exceeded. Please retry in 0.01s."}}], 429),
    600: error(400, "Failed.", code="json_validate_failed", failed_generation='{"n": "many"}'),
    650: error(500, "error parsing tool call: raw='{', err=unexpected end"),
    700: ollama('{"n": 1', reason="length"),
    750: ollama('{"n": "many"}'),
}
ONCE = {
    1_050: Response([b'{"message": {"con'], then="drop"),
    1_150: lines({"error": "The runner stopped."}),
    2_050: Response([b"\n"] * 600, gap=0.1),
}
# Each ends a run, with this exit status. An error lasts until then.
STOPS = {
    3_050: (3, error(400, "Your credit balance is too low to access the API.")),
    4_050: (-9, "SIGKILL"),
    5_050: (130, "SIGINT"),
    6_050: (3, error(500, "unable to load model: out of memory")),
    8_101: (-9, "SIGKILL"),
}


class Service:
    def __init__(self):
        self.stops, self.asked, self.answered = dict(STOPS), Counter(), Counter()
        self.mended = False
        self.process = self.outage = None

    def __call__(self, body):
        if not (row := re.search(r"Row (\d+)", str(body["messages"]))):  # Does the server answer at all?
            return self.outage or ollama('{"n": 0}')
        n = int(row[1])
        self.asked[n] += 1
        if n in self.stops:
            if isinstance(stop := self.stops.pop(n)[1], str):
                self.process.send_signal(getattr(signal, stop))
                return Response([], then="hang")
            self.outage = stop
        if self.outage:
            return self.outage
        if n % 1000 in EVERY_TIME and not self.mended:
            return EVERY_TIME[n % 1000][1]
        if self.asked[n] == 1 and (fault := ONCE.get(n) or AT_FIRST.get(n % 1000)):
            return fault
        self.answered[n] += 1
        return ollama(f'Sure: {{"n": {n},}}' if n % 7 == 0 else f'{{"n": {n}}}')


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_every_row_is_there_once_and_in_order(tmp_path):
    (tmp_path / "in.csv").write_text("id\n" + "".join(f"{n}\n" for n in range(ROWS)))
    (tmp_path / "count.json").write_text(json.dumps(COUNT))
    service = Service()

    def run(flag):
        service.outage = None
        command = [sys.executable, "-m", "unfence", "batch", "in.csv", "-o", "out.csv", flag]
        command += ["--prompt", "Row {id}", "--schema", "count.json", "--timeout", "3", "--jobs", str(JOBS)]
        service.process = subprocess.Popen(
            [*command, "-m", "ollama/m", "--base-url", server.url], cwd=tmp_path
        )
        return service.process.wait()

    def written():
        rows = table_in((tmp_path / "out.csv").read_bytes())
        return [(row["id"], row["n"] or row["result_error"].partition(":")[0]) for row in rows]

    with Server(service) as server:
        assert [run("--resume") for _ in STOPS] == [status for status, _ in STOPS.values()]
        assert run("--resume") == 1
        assert written() == [(str(n), EVERY_TIME.get(n % 1000, [str(n)])[0]) for n in range(ROWS)]
        assert service.answered.total() - len(service.answered) < 2 * JOBS * len(STOPS)

        service.mended, before = True, service.asked.copy()
        assert run("--retry-failed") == 0
        assert sorted(service.asked - before) == [n for n in range(ROWS) if n % 1000 in EVERY_TIME]
        assert written() == [(str(n), str(n)) for n in range(ROWS)]
