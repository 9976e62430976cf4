"""Real processes and threads on one file."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from log_support import ADA, sql

from unfence import try_parse

PREAMBLE = """
import itertools, os, sys
from unfence import Result
from unfence.runlog import RunLog
log, result = RunLog(sys.argv[1]), Result("[1]", [1])
"""
WHOLE_RUNS = "SELECT (SELECT count(*) FROM runs), count(DISTINCT run), count(*) FROM attempts"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork or resource limits")


def writer(log, script):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", PREAMBLE + script, log.path], text=True, **pipes)


def test_eight_processes_start_one_log_at_once_and_lose_no_row(log):
    script = """
print(flush=True); input()
for number in range(100):
    log.record(result)
    if number % 25 == 0:
        log.close()
"""
    writers = [writer(log, script) for _ in range(8)]
    for process in writers:
        process.stdout.readline()
    for process in writers:
        print(file=process.stdin, flush=True)
    assert [process.communicate()[1] for process in writers] == [""] * 8
    assert sql(log, WHOLE_RUNS) == [(800, 800, 800)]


def test_threads_share_one_log(log):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(log.record, [try_parse(ADA)] * 400))
    assert sql(log, WHOLE_RUNS) == [(400, 400, 400)]


def test_a_kill_leaves_the_log_sound_with_every_row_that_was_recorded(log):
    script = (
        "for number in itertools.count(1): log.record(result, prompt='x' * 50_000); print(number, flush=True)"
    )
    recorded = 0
    for rows_before_the_kill in (1, 30, 120):
        with writer(log, script) as process:
            lines = [process.stdout.readline() for _ in range(rows_before_the_kill)]
            process.kill()
            recorded += len(lines + process.stdout.readlines())
    log.record(try_parse(ADA))
    assert sql(log, "PRAGMA integrity_check") == [("ok",)]
    [(runs, runs_with_attempts, attempts)] = sql(log, WHOLE_RUNS)
    assert runs == runs_with_attempts == attempts > recorded


@posix_only
def test_a_forked_child_keeps_its_rows_when_the_parent_closes_the_log(log):
    script = """
log.record(result)
(child_waits, parent_goes), (parent_waits, child_goes) = os.pipe(), os.pipe()
if os.fork() == 0:
    log.record(result)
    os.write(child_goes, b"."); os.read(child_waits, 1)
    log.record(result)
    os._exit(0)
os.read(parent_waits, 1)
log.close()
os.write(parent_goes, b"."); os.wait()
"""
    assert writer(log, script).communicate() == ("", "")
    assert sql(log, WHOLE_RUNS) == [(3, 3, 3)]


@posix_only
def test_a_full_disk_warns_and_leaves_the_log_sound(log):
    script = """
import resource
log.record(result)
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
log.record(result, prompt="x" * 1_000_000)
log.record(result)
print("went on")
"""
    output, errors = writer(log, script).communicate()
    assert output == "went on\n" and "cannot write to the run log" in errors
    assert sql(log, WHOLE_RUNS) == [(2, 2, 2)]
