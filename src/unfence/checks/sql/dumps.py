"""Takes out of a dump what is meant for the database's client, so that the SQL remains. Offsets are kept."""

from __future__ import annotations

import re

_FOR_THE_CLIENT = re.compile(
    # psql's commands, what is said of rows, and mysqldump's triggers, routines and settings.
    r"^\\.*|^COPY .* FROM stdin;\r?$(?s:.*?)(?:^\\\.|\Z)|^DELIMITER (?!;\r?$)(?s:.*?)(?:^DELIMITER ;\r?$|\Z)"
    r"|^  WITH NO DATA(?=;)|^/\*M?!(?!50001 (?:CREATE VIEW|VIEW))\d++(?s:.*?)(?:\*/|\Z)",
    re.MULTILINE,
)
# mysqldump writes a view inside comments that MySQL runs.
_VIEW = re.compile(r"^/\*!50001 (?:CREATE )?(VIEW (?s:.*?))(?:\*/|\Z)", re.MULTILINE)


def sql_of(dump: str) -> str:
    text = _FOR_THE_CLIENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), dump.removeprefix("\ufeff"))
    return _VIEW.sub(lambda found: f"CREATE {found[1]}".ljust(len(found[0])), text)
