"""Runs `unfence audit` on the sample files through a real Ollama, and counts how the runs end.

    python benchmarks/audit_live.py --base-url URL --model ollama/NAME [--runs 20] [--first 0]

Run N is the real command on one sample, in turn, with seed N at temperature 0.7. Attempts are
counted from its run log. Exits 1 if any run is neither validated nor loudly incomplete.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples" / "audit"
SAMPLES = sorted(path.relative_to(EXAMPLES).as_posix() for path in EXAMPLES.glob("*/*.*"))


def run(number, options):
    sample = SAMPLES[number % len(SAMPLES)]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.db"
        command = [sys.executable, "-m", "unfence", "audit", sample, "--format", "json", "--log", log]
        command += ["--model", options.model, "--base-url", options.base_url, "--temperature", "0.7"]
        command += ["--option", f"seed={number}", "--max-tokens", str(options.max_tokens)]
        done = subprocess.run(command, cwd=EXAMPLES, capture_output=True, text=True)
        if "Traceback" in done.stderr or not done.stdout:
            return {"run": number, "sample": sample, "end": "crashed", "stderr": done.stderr}
        with closing(sqlite3.connect(log)) as db:
            attempts = [outcome for (outcome,) in db.execute("SELECT outcome FROM attempts ORDER BY number")]
    report = json.loads(done.stdout)
    if report["unaudited"]:
        sound, end = done.returncode == 3 and "no findings" not in done.stderr, "incomplete"
    else:
        sound, end = done.returncode in (0, 1) and attempts[-1] == "ok", "validated"
    findings = [f"{finding['severity']}: {finding['title']}" for finding in report["findings"]]
    end = end if sound else "misreported"
    return {"run": number, "sample": sample, "end": end, "attempts": attempts, "findings": findings}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the number of the first run")
    parser.add_argument("--max-tokens", type=int, default=300)
    options = parser.parse_args()

    runs = []
    for number in range(options.first, options.first + options.runs):
        runs.append(run(number, options))
        print(json.dumps(runs[-1]), flush=True)
    validated, incomplete = (sum(one["end"] == end for one in runs) for end in ("validated", "incomplete"))
    at_once = sum(one.get("attempts") == ["ok"] for one in runs)
    summary = (
        f"{len(runs)} runs: {validated} validated ({at_once} at the first attempt), {incomplete} incomplete"
    )
    print(summary, file=sys.stderr)
    sys.exit(validated + incomplete != len(runs))


if __name__ == "__main__":
    main()
