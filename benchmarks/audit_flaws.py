"""Runs `unfence audit` on small files through a real Ollama, and counts what it finds and where.

    python benchmarks/audit_flaws.py --base-url URL --model ollama/NAME --results FILE.jsonl

Each file of audit_samples/flawed has one known flaw, and its twin in audit_samples/safe has it fixed. The
model sees a file's name, but not its folder. A stopped run goes on where it was.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent / "audit_samples"

# The flaw's line, and words by which a finding's title or description names it.
FLAWS = {
    "orders.py": (6, "sql injection"),
    "session.py": (7, "deseriali[sz]|pickle"),
    "search.py": (6, "(command|shell) injection|arbitrary (shell )?command"),
    "reset.py": (5, "predict|guess|brute|weak|insecure random"),
    "greet.js": (5, "xss|cross-site scripting|html injection"),
    "download.js": (6, "traversal"),
    "price.js": (3, "eval|code (injection|execution)"),
    "Bank.sol": (12, "re-?entran"),
    "Wallet.sol": (9, r"tx\.origin|phishing"),
    "Token.sol": (11, "underflow|overflow"),
}


def audit(sample, options):
    path = SAMPLES / sample
    command = [sys.executable, "-m", "unfence", "audit", path.name, "--format", "json", "--temperature", "0"]
    command += ["--model", options.model, "--base-url", options.base_url, *options.more]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def names_the_flaw(finding):
    return bool(re.search(FLAWS[finding["file"]][1], f"{finding['title']} {finding['description']}", re.I))


def lines_of(finding):
    """Where the report sends its reader: without a `line`, that is the whole part that the model saw."""
    if finding.get("line") is None:
        return range(finding["start_line"], finding["end_line"] + 1)
    return range(finding["line"], finding["last_line"] + 1)


def is_at_the_flaw(finding):
    lines = lines_of(finding)
    return FLAWS[finding["file"]][0] in lines and len(lines) <= 3


def holds_its_quote(sample, finding):
    lines = (SAMPLES / sample).read_text(encoding="utf-8").splitlines()
    shown = "".join(lines[number - 1] for number in lines_of(finding))
    return "".join(finding["code"].split()) in "".join(shown.split())


def counts(reports):
    every = [(sample, finding) for sample, report in reports.items() for finding in report["findings"]]
    flawed = [finding for sample, finding in every if sample.startswith("flawed/")]
    safe = [finding for sample, finding in every if sample.startswith("safe/")]
    true = list(filter(names_the_flaw, flawed))
    placed = [(sample, finding) for sample, finding in every if finding.get("line") is not None]
    is_clean = {sample: not (each["findings"] or each["unaudited"]) for sample, each in reports.items()}
    return {
        "pairs right: the flawed file reported, and its twin clean": sum(
            is_clean[f"safe/{name}"] for name in {finding["file"] for finding in flawed}
        ),
        "files": len(reports),
        "files left unaudited": sum(bool(report["unaudited"]) for report in reports.values()),
        "flaws found": len({finding["file"] for finding in true}),
        "findings on flawed files": len(flawed),
        "  that name the flaw": len(true),
        "    at its line, in a range of at most 3": sum(map(is_at_the_flaw, true)),
        "  at the flaw's line, whatever they name": sum(map(is_at_the_flaw, flawed)),
        "findings on safe files": len(safe),
        "safe files with a finding": len({finding["file"] for finding in safe}),
        "findings with a line": len(placed),
        "  whose line holds the quoted code": sum(holds_its_quote(*pair) for pair in placed),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--results", required=True, type=Path)
    parser.add_argument("more", nargs="*", help="after --, further arguments for the audit")
    options = parser.parse_args()

    options.results.touch()
    reports = dict(map(json.loads, options.results.read_text(encoding="utf-8").splitlines()))
    for sample in (f"{folder}/{name}" for name in FLAWS for folder in ("flawed", "safe")):
        if sample not in reports:
            reports[sample] = audit(sample, options)
            with options.results.open("a", encoding="utf-8") as results:
                print(json.dumps([sample, reports[sample]]), file=results)
    for name, count in counts(reports).items():
        print(f"{count:3} {name}")


if __name__ == "__main__":
    main()
