"""The run log: every attempt, with its raw reply, in a SQLite file."""

from unfence.runlog.entry import Entry
from unfence.runlog.store import LogWarning, RunLog, default_path

__all__ = ["Entry", "LogWarning", "RunLog", "default_path"]
