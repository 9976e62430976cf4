"""What the model is asked for, and what an audit gives back."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

Severity = Literal["critical", "high", "medium", "low", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
UNVERIFIED = "Unverified: the model quoted no code that is in the file."
_JSON_KEYS = (
    *("file", "start_line", "end_line", "title", "severity", "location", "description", "recommendation"),
    *("code", "line", "last_line", "verified", "fingerprint"),
)


def _asking_for_code(schema: dict[str, Any]) -> None:
    """A grammar lets a model skip an optional key. An answer without it is still valid."""
    schema["required"] = list(schema["properties"])
    del schema["properties"]["code"]["default"]


class Claim(BaseModel):
    model_config = ConfigDict(json_schema_extra=_asking_for_code)

    title: str = Field(description="The kind of flaw, in a few words")
    severity: Severity = Field(description="How much harm the flaw allows")
    location: str = Field(description="The function or statement that has the flaw")
    code: Annotated[str | None, WithJsonSchema({"type": "string"})] = Field(
        None, description="The line that has the flaw, copied exactly from the code"
    )
    description: str = Field(description="How an attacker could use the flaw")
    recommendation: str = Field(description="How to fix the flaw")


class Answer(BaseModel):
    # Otherwise findings under another key, beside an empty list, would be dropped.
    model_config = ConfigDict(extra="forbid")

    findings: list[Claim] = Field(description="One item for each security flaw in the code")


@dataclass(frozen=True, slots=True)
class Finding:
    """`start_line` to `end_line` is the part that the model was shown. It wrote the texts."""

    file: str
    start_line: int
    end_line: int
    title: str
    severity: Severity
    location: str
    description: str
    recommendation: str
    code: str | None = None
    line: int | None = None
    """Where `code` starts in the file; None if it is not there."""
    last_line: int | None = None
    function: str | None = None
    """What that line stands in, by the file and not by the model."""
    flawed_lines: str | None = field(default=None, repr=False)
    copies: tuple[Finding, ...] = field(default=(), repr=False)
    """The same finding at each further place that the model may mean."""

    @property
    def places(self) -> tuple[Finding, ...]:
        return (self, *self.copies)

    @property
    def lines_meant(self) -> tuple[int, ...]:
        return tuple(place.line for place in self.places if place.line)

    @property
    def rank(self) -> int:
        return SEVERITIES.index(self.severity)

    @property
    def verified(self) -> bool:
        """Whether the quoted code is in the file. That does not make the flaw real."""
        return self.line is not None

    @property
    def fingerprint(self) -> str:
        """The same after the code has moved, or the model has used other words."""
        code = "".join((self.flawed_lines or self.code or "").split())
        return digest(self.file, self.function, code or (plain(self.title), plain(self.location)))


@dataclass(frozen=True, slots=True)
class Unaudited:
    """Code with no validated answer. The lines are None if it could not be read."""

    file: str
    start_line: int | None
    end_line: int | None
    reason: str


@dataclass(frozen=True, slots=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True, slots=True)
class Report:
    """`audited` names the files that were answered for in full. Gravest findings come first."""

    findings: tuple[Finding, ...]
    unaudited: tuple[Unaudited, ...]
    skipped: tuple[Skipped, ...]
    audited: tuple[str, ...]
    suppressed: tuple[Finding, ...] = ()
    """By a baseline, or by a comment in the code."""

    @property
    def complete(self) -> bool:
        return not self.unaudited

    def at_least(self, severity: Severity) -> Report:
        """This report without the findings below `severity`."""
        kept = SEVERITIES[: SEVERITIES.index(severity) + 1]
        return replace(self, findings=tuple(found for found in self.findings if found.severity in kept))

    def to_dict(self) -> dict[str, Any]:
        return {
            "findings": [_as_dict(finding) for finding in self.findings],
            "unaudited": [asdict(gap) for gap in self.unaudited],
            "suppressed": [_as_dict(finding) for finding in self.suppressed],
            "skipped": [asdict(file) for file in self.skipped],
        }


def _as_dict(finding: Finding) -> dict[str, Any]:
    return {key: getattr(finding, key) for key in _JSON_KEYS}


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Findings in the order of their parts, without repeats and gravest first."""
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for new in findings:
        kept = alike.setdefault((new.file, plain(new.title), new.lines_meant or plain(new.location)), [])
        for index, old in enumerate(kept):
            if _repeats(new, old):
                kept[index] = replace(
                    min(old, new, key=lambda each: each.rank),
                    start_line=old.start_line,
                    end_line=max(old.end_line, new.end_line),
                )
                break
        else:
            kept.append(new)
    every = [finding for kept in alike.values() for finding in kept]
    return sorted(every, key=lambda each: (each.rank, each.file, each.line or each.start_line))


def _repeats(new: Finding, old: Finding) -> bool:
    if new.start_line > old.end_line:
        return False
    # Two answers word one flaw differently. Within one answer, other words are another flaw.
    return new.end_line > old.end_line or plain(new.description) == plain(old.description)


def digest(*identity: object) -> str:
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]


def plain(text: str) -> str:
    return " ".join(text.casefold().replace("`", "").replace("()", "").split()).rstrip(".")
