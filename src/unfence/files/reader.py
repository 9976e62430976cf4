"""From a reply to `Changes`: check the candidates, take their steps, check each file. All or nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from unfence.errors import Problem, ReplyError
from unfence.files.candidates import FileCandidate, FileCandidates
from unfence.files.changes import Changes
from unfence.files.commands import may_be_left_out, only_illustrates
from unfence.files.draft import Draft
from unfence.files.file_search import FileSearch
from unfence.files.merge import merged
from unfence.files.paths import checked_path
from unfence.files.project import Files
from unfence.files.refusal import Loss, PartError, Refusal
from unfence.files.rules import check_rules
from unfence.files.secrets import FileProblem, without_secrets
from unfence.files.steps import Step
from unfence.files.syntax import CheckOf, unchecked_parts, without_name_comment
from unfence.files.text import plain
from unfence.files.whole import losses
from unfence.files.whole.omissions import omission_in
from unfence.files.workspace import Workspace
from unfence.reply.options import Reading
from unfence.reply.outline import Outline
from unfence.result import PassedKind, PassedOver, Repair, Span, Trail

_MOST_PROBLEMS = 8
_NOTHING_APPLIED = Problem("nothing was applied; send all the changes again, for the files as they were")
_NAMES_NO_FILE = "this block names no file; write the file's path on the line above it"


def read_changes(
    files: Files, check_of: CheckOf, outline: Outline, reading: Reading, trail: Trail
) -> Changes:
    reader = _ChangeSteps(files, outline, reading, trail)
    try:
        return reader.changes(check_of)
    except ReplyError as error:
        error.problems = (*without_secrets(error, reader.workspace.before).problems, _NOTHING_APPLIED)
        raise


class _ChangeSteps:
    def __init__(self, files: Files, outline: Outline, reading: Reading, trail: Trail) -> None:
        self.files, self.outline, self.reading, self.trail = files, outline, reading, trail
        self.workspace = Workspace(files.existing, trail.repairs)
        self.candidates = FileCandidates(outline, self.workspace.exists)
        self.steps = [step for candidate in self.candidates.changing for step in candidate.steps]
        self.search = FileSearch(files.existing, self.workspace, self.steps)
        self.refusals: list[Refusal] = []
        self.problems: list[Problem] = []
        self.may_remove = files.allow_removal or files.allow_elided
        self.merged: dict[str, set[str]] = {}
        """What the parts so far have changed in each file."""
        self.origins: dict[str, str] = {}
        """Where each moved file came from."""

    def changes(self, check_of: CheckOf) -> Changes:
        check_rules(self.candidates)
        unnamed = self._unnamed()
        if not (self.steps or unnamed):
            raise ReplyError("no_answer", [Problem("there is no file and no edit in the reply")])
        if self.steps:
            self.trail.span = Span(self.steps[0].at, self.steps[-1].end)
        for step in self._picked(self.steps):
            with self._about(step.at, None):
                self._take(step)
        self._raise_problems()
        self._leave_out(unnamed)
        self._note_repairs()
        after = {
            path: self._checked(path, step, check_of) for path, step in self.workspace.last_steps.items()
        }
        self._refuse_clashes([path for path, text in after.items() if text is not None])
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
        message = f"{subject}: {refusal}" if subject else str(refusal)
        line = self.outline.reply.count("\n", 0, at) + 1
        self.problems.append(FileProblem(message, line=line, column=1, quoted=refusal.quoted))
        if len(self.problems) == _MOST_PROBLEMS or refusal.kind == "too_large":
            self._raise_problems()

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
        path = self.search.path_of(step)
        self.workspace.draft_of(path)  # A file that cannot be read is refused once, and not for each hunk.
        self.trail.repairs += [Repair(name, step.at) for name in step.repairs]
        for number, edit in enumerate(() if self.workspace.apply_exactly(path, step) else step.edits, 1):
            with self._about(edit.at, f"{path}, hunk {number}" if len(step.edits) > 1 else path):
                self.workspace.edit(path, edit, step)
        new_lines = (line for edit in step.edits for line in edit.new_lines)
        self.search.note(path, "\n".join([step.text, *new_lines]))
        if step.action in ("write", "create"):
            with self._about(step.at, path):
                self._write(path, step)
        elif step.action == "delete" or step.moves_to is not None:
            self._remove(path, step)

    def _remove(self, path: str, step: Step) -> None:
        if (draft := self.workspace.draft_of(path)) is None:
            raise Refusal(f"there is no file {path}")
        if step.moves_to is None and step.edits and not draft.is_blank:
            raise Refusal(f"{path} is to be deleted, but has lines that the diff does not remove")
        self.workspace.put(path, None, step)
        if step.moves_to is not None:
            if self.workspace.draft_of(destination := checked_path(step.moves_to)):
                raise Refusal(f"{path} cannot be moved to {destination}, which exists")
            self.workspace.put(destination, draft.text, step)
            self.search.note(destination, draft.text)
            self.origins[destination] = self.origins.get(path, path)

    def _write(self, path: str, step: Step) -> None:
        draft, text = self.workspace.draft_of(path), step.text
        if (bare := without_name_comment(path, text, is_checked=self.files.gate)) != text:
            self.trail.repairs.append(Repair("name_comment", step.at))
            text = bare
        if draft is None:
            if namesake := self.search.namesake_of(path, text):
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

    def _unnamed(self) -> list[FileCandidate]:
        """The blocks that are neither files, nor commands or output."""
        unnamed = []
        for each in self.candidates.all:
            if each.block and not each.steps:
                if may_be_left_out(each.block, each.said):
                    self._pass_over(*each.span, "commands or output", "not_code")
                else:
                    unnamed.append(each)
        return unnamed

    def _leave_out(self, unnamed: list[FileCandidate]) -> None:
        has_only_edits = bool(self.steps) and all(step.edits for step in self.steps)
        for each in unnamed:
            if has_only_edits and each.block and only_illustrates(each.block, self.workspace, each.said):
                self._pass_over(*each.span, "shows code, and changes none", "example")
            else:
                self._note(each.span.start, None, Refusal(_NAMES_NO_FILE, "ambiguous"))

    def _note_repairs(self) -> None:
        for repair in () if self.reading.repair else self.trail.repairs:
            self._note(repair.offset, None, Refusal(f"this needs the repair {repair.name}", "syntax"))
        if (blocks := self.candidates.blocks) and not blocks[-1].closed:
            self.trail.repairs.append(Repair("unclosed_fence", blocks[-1].end))

    def _checked(self, path: str, step: Step, check_of: CheckOf) -> str | None:
        with self._about(step.at, path):
            before, text = self.workspace.before[self.origins.get(path, path)], self.workspace.text_of(path)
            if text == self.workspace.before[path] and self.workspace.is_undone(path):
                raise Refusal("the edits undo each other; send only the wanted ones", "ambiguous")
            if text is not None and text != before:
                self._check(path, plain(before or ""), plain(text), check_of)
            return text
        return None

    def _check(self, path: str, before: str, after: str, check_of: CheckOf) -> None:
        if not self.files.allow_elided and (omission := omission_in(path, before, after)):
            raise omission
        for reason in unchecked_parts(path, before, after, check_of) if self.files.gate else ():
            self.trail.unchecked.append(Problem(f"{path}: {reason}"))

    def _refuse_clashes(self, paths: list[str]) -> None:
        """Names that differ only in case, and a file that has the name of another's folder."""
        by_name = {path.casefold(): path for path in paths}
        for path in paths:
            folders = [path[:at] for at, sign in enumerate(path) if sign == "/"]
            for other in (by_name.get(name.casefold(), path) for name in (path, *folders)):
                if other != path:
                    clash = Refusal(f"one folder cannot hold both this and {other}")
                    self._note(self.workspace.last_steps[path].at, path, clash)
