import pytest

from unfence.runlog import RunLog


@pytest.fixture
def log(tmp_path):
    with RunLog(tmp_path / "log.db") as opened:
        yield opened
