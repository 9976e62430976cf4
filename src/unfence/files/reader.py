"""From a reply to `Changes`: find the steps, take them in order, and judge each file. All or nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from unfence.code.select.introductions import Introduction
from unfence.errors import Problem, ReplyError
from unfence.files.changes import Changes
from unfence.files.checking import CheckOf, omission_in, plain, unchecked_parts, without_name_comment
from unfence.files.draft import Draft
from unfence.files.finding import find_steps
from unfence.files.merge import merged
from unfence.files.paths import checked_path
from unfence.files.project import Files
from unfence.files.refusal import Loss, PartError, Refusal
from unfence.files.secrets import FileProblem, without_secrets
from unfence.files.steps import Step
from unfence.files.unnamed import only_illustrates
from unfence.files.whole_file import losses
from unfence.files.workspace import Workspace
from unfence.reply.fences import Block
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.result import PassedKind, PassedOver, Repair, Span, Trail

_MOST_PROBLEMS = 8
_NOTHING_APPLIED = Problem("nothing was applied; send all the changes again, for the files as they were")
_NAME_IT = "write the file's path on the line above it"


def read_changes(
    files: Files, check_of: CheckOf, outline: Outline, reading: Reading, trail: Trail
) -> Changes:
    reader = _Reading(files, outline, reading, trail)
    try:
        return reader.changes(check_of)
    except ReplyError as error:
        error.problems = (*without_secrets(error, reader.workspace.before).problems, _NOTHING_APPLIED)
        raise


class _Reading:
    def __init__(self, files: Files, outline: Outline, reading: Reading, trail: Trail) -> None:
        self.files, self.outline, self.reading, self.trail = files, outline, reading, trail
        self.workspace = Workspace(files.existing, trail.repairs)
        self.refusals: list[Refusal] = []
        self.problems: list[Problem] = []
        self.may_remove = files.allow_removal or files.allow_elided
        self.merged: dict[str, set[str]] = {}
        """What the parts so far have changed in each file."""
        self.origins: dict[str, str] = {}
        """Where each moved file came from."""

    def changes(self, check_of: CheckOf) -> Changes:
        found = find_steps(self.outline, self.workspace.exists, self.trail)
        if not (found.steps or found.unnamed):
            raise ReplyError("no_answer", [Problem("there is no file and no edit in the reply")])
        for step in self._picked(found.steps):
            self._take(step)
        self._raise_problems()
        self._leave_out(found.unnamed, bool(found.steps) and all(step.edits for step in found.steps))
        for repair in () if self.reading.repair else self.trail.repairs:
            if repair.name != "unclosed_fence":
                self._note(repair.offset, None, Refusal(f"this needs the repair {repair.name}", "syntax"))
        after = self._judged(check_of)
        self._raise_problems()
        return Changes(self.workspace.before, after, self.origins)

    @contextmanager
    def _about(self, at: int, subject: str | None) -> Iterator[None]:
        """Goes on after a refusal, so that one retry can correct several."""
        try:
            yield
        except Refusal as refusal:
            self._note(at, subject, refusal)

    def _note(self, at: int, subject: str | None, refusal: Refusal) -> None:
        self.refusals.append(refusal)
        self.problems.append(self._problem(at, subject, refusal))
        if len(self.problems) == _MOST_PROBLEMS or refusal.kind == "too_large":
            self._raise_problems()

    def _problem(self, at: int, subject: str | None, refusal: Refusal) -> Problem:
        message = f"{subject}: {refusal}" if subject else str(refusal)
        line = self.outline.reply.count("\n", 0, at) + 1
        return FileProblem(message, line=line, column=1, quoted=refusal.quoted)

    def _raise_problems(self) -> None:
        if self.problems:
            has_a_part = any(isinstance(refusal, Loss) for refusal in self.refusals)
            raise (PartError if has_a_part else ReplyError)(self.refusals[0].kind, self.problems)

    def _pass_over(self, start: int, end: int, reason: str, kind: PassedKind) -> None:
        self.trail.passed_over.append(PassedOver(Span(start, end), reason, kind))

    def _picked(self, steps: list[Step]) -> list[Step]:
        """`pick` chooses among the whole versions of one file."""
        if self.reading.pick == "auto":
            return steps
        chosen: dict[str | None, Step] = {}
        wholes = [step for step in steps if step.action == "write"]
        if self.reading.pick == "largest":
            wholes.sort(key=lambda step: -len(step.text))
        for step in reversed(wholes) if self.reading.pick == "last" else wholes:
            if chosen.setdefault(step.path, step) is not step:
                self._pass_over(step.at, step.end, f"another version of {step.path}", "not_picked")
        return [step for step in steps if step.action != "write" or chosen[step.path] is step]

    def _take(self, step: Step) -> None:
        with self._about(step.at, None):
            path = self.workspace.path_of(step)
            draft = self.workspace.draft_of(path)
            for number, edit in enumerate(step.edits, 1):
                with self._about(edit.at, f"{path}, hunk {number}" if len(step.edits) > 1 else path):
                    self.workspace.edit(path, edit, step)
            if step.action in ("write", "create"):
                with self._about(step.at, path):
                    self._write(path, step)
            elif step.action == "delete" or step.moves_to is not None:
                if draft is None:
                    raise Refusal(f"there is no file {path}")
                if step.moves_to is None and step.edits and not draft.is_blank:
                    raise Refusal(f"{path} is to be deleted, but has lines that the diff does not remove")
                self.workspace.put(path, None, step)
                if step.moves_to is not None:
                    if self.workspace.draft_of(destination := checked_path(step.moves_to)):
                        raise Refusal(f"{path} cannot be moved to {destination}, which exists")
                    self.workspace.put(destination, draft.text, step)
                    self.origins[destination] = self.origins.get(path, path)

    def _write(self, path: str, step: Step) -> None:
        draft, text = self.workspace.draft_of(path), step.text
        if (bare := without_name_comment(path, text, is_checked=self.files.gate)) != text:
            self.trail.repairs.append(Repair("name_comment", step.at))
            text = bare
        if draft is None:
            if namesake := self.workspace.namesake_of(path, text):
                raise Refusal(f"this is much like {namesake}; write the whole path", "ambiguous")
            self.workspace.put(path, text, step)
        elif self.files.merge and step.action == "write" and (self.workspace.before[path] or "").strip():
            self._merge(path, draft, text, step)
        else:
            self._replace(path, draft, text, step)

    def _replace(self, path: str, draft: Draft, text: str, step: Step) -> None:
        before = plain(draft.text)
        if path in self.workspace.last_steps:
            if before.rstrip() != plain(text).rstrip():
                raise Refusal("the reply gives two versions of this file; send one", "ambiguous")
            self._pass_over(step.at, step.end, f"{path} again", "repeat")
            return
        if step.action == "create" and not draft.is_blank:
            raise Refusal("this file exists; send an edit, or the whole file in a block")
        if not self.may_remove and (lost := losses(path, before, plain(text))):
            raise Loss(lost, omission_in(path, before, plain(text)))
        self.workspace.put(path, draft.rewritten(text), step)

    def _merge(self, path: str, draft: Draft, part: str, step: Step) -> None:
        """A block that cannot be merged may still prove to be the whole file."""
        before, part = draft.text, plain(part)
        try:
            result = merged(path, before, part, may_remove=self.may_remove)
        except Refusal:
            if losses(path, plain(before), part):
                raise
            self._replace(path, draft, part, step)
            return
        if result.changed & (earlier := self.merged.setdefault(path, set())):
            raise Refusal("the reply gives two versions of one definition or key; send one", "ambiguous")
        earlier |= result.changed
        if result.drops_a_comment:
            self.trail.repairs.append(Repair("dropped_comment", step.at))
        self.workspace.put(path, result.text, step)

    def _leave_out(self, unnamed: list[Block], beside_edits: bool) -> None:
        for block in unnamed:
            said = Introduction(self.outline.text, 0, block.start)
            if beside_edits and only_illustrates(block, self.workspace, said):
                self._pass_over(block.start, block.end, "shows code, and changes none", "example")
            else:
                self._note(block.start, None, Refusal(f"this block names no file; {_NAME_IT}", "ambiguous"))

    def _judged(self, check_of: CheckOf) -> dict[str, str | None]:
        after: dict[str, str | None] = {}
        for path, step in self.workspace.last_steps.items():
            with self._about(step.at, path):
                before = self.workspace.before[self.origins.get(path, path)]
                text = after[path] = self.workspace.text_of(path)
                if text == self.workspace.before[path] and self.workspace.is_undone(path):
                    raise Refusal("the edits undo each other; send only the wanted ones", "ambiguous")
                if text is None or text == before:
                    continue
                before, text = plain(before or ""), plain(text)
                if not self.files.allow_elided and (omission := omission_in(path, before, text)):
                    raise omission
                for reason in unchecked_parts(path, before, text, check_of) if self.files.gate else ():
                    self.trail.unchecked.append(Problem(f"{path}: {reason}"))
        written = {path.casefold(): path for path, text in after.items() if text is not None}
        for path, step in self.workspace.last_steps.items():
            folders = [path[:at].casefold() for at, sign in enumerate(path) if sign == "/"]
            clashes = [
                written[name] for name in (path.casefold(), *folders) if written.get(name, path) != path
            ]
            if clashes and after.get(path) is not None:
                self._note(step.at, path, Refusal(f"one folder cannot hold both this and {clashes[0]}"))
        return after
