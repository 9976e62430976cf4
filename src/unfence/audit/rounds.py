"""Gets an answer for each part, from the cache or the model, several at a time."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Mapping
from queue import SimpleQueue

from unfence import BackendError, Client, ReplyError
from unfence.audit.cache import Cache
from unfence.audit.findings import Answer, Finding, Unaudited
from unfence.audit.parts import Part, smaller
from unfence.audit.question import ask_about
from unfence.audit.quotes import located

_FAILED_FILES_BEFORE_GIVING_UP = 3

_Order = tuple[int, ...]
"""A part's place among the parts, also after one of them has been cut smaller."""


class Rounds:
    def __init__(self, client: Client, files: Mapping[str, Part], parts: list[Part], cache: Cache) -> None:
        self._client = client
        self._files = files
        self._cache = cache
        self._parts: dict[_Order, Part] = {(number,): part for number, part in enumerate(parts)}
        self._waiting = deque(self._parts)
        self._ends: dict[_Order, Answer | str] = {}
        """Each part's answer, or why it has none."""
        self._failing: set[str] = set()

    def run(self, jobs: int, on_progress: Callable[[int, int], None]) -> None:
        replies: SimpleQueue[tuple[_Order, Answer | BaseException]] = SimpleQueue()
        running = done = 0
        on_progress(0, len(self._waiting))
        while self._waiting or running:
            if self._waiting and running < jobs:
                order = self._waiting.popleft()
                if not self._settle_without_asking(order):
                    running += 1
                    if jobs == 1:
                        self._ask(order, replies)
                    else:
                        # A daemon, so that Ctrl-C does not wait for its call.
                        threading.Thread(target=self._ask, args=(order, replies), daemon=True).start()
                    continue
            else:
                self._take(*replies.get())
                running -= 1
            done += 1
            on_progress(1, done + running + len(self._waiting))

    def results(self) -> tuple[list[Finding], list[Unaudited]]:
        findings, gaps = [], []
        for order, part in sorted(self._parts.items()):
            end = self._ends.get(order, "the audit was interrupted")
            if isinstance(end, str):
                gaps.append(Unaudited(part.file, part.start_line, part.end_line, end))
            else:
                findings += [located(claim, part, self._files[part.file]) for claim in end.findings]
        return findings, gaps

    def _settle_without_asking(self, order: _Order) -> bool:
        part = self._parts[order]
        if (answer := self._cache.get(part)) is not None:
            self._ends[order] = answer
        elif self._was_too_long(part):
            self._cut_smaller(order)
        elif len(self._failing) >= _FAILED_FILES_BEFORE_GIVING_UP:
            self._ends[order] = "not asked, since the back end kept failing"
        else:
            return False
        return True

    def _was_too_long(self, part: Part) -> bool:
        """An earlier run had to cut it, if its first piece has an answer."""
        pieces = smaller(part)
        return bool(pieces) and (self._cache.get(pieces[0]) is not None or self._was_too_long(pieces[0]))

    def _ask(self, order: _Order, replies: SimpleQueue[tuple[_Order, Answer | BaseException]]) -> None:
        part = self._parts[order]
        try:
            answer, is_final = ask_about(self._client, part, self._files[part.file])
            if is_final:
                self._cache.put(part, answer)
        except BaseException as error:
            replies.put((order, error))
        else:
            replies.put((order, answer))

    def _take(self, order: _Order, outcome: Answer | BaseException) -> None:
        part = self._parts[order]
        if isinstance(outcome, Answer | ReplyError):
            self._failing.clear()
        elif not isinstance(outcome, BackendError):
            raise outcome
        elif outcome.kind == "too_long" and smaller(part):
            self._cut_smaller(order)
            return
        elif outcome.kind not in ("too_long", "rejected"):
            self._failing.add(part.file)
        self._ends[order] = outcome if isinstance(outcome, Answer) else str(outcome)

    def _cut_smaller(self, order: _Order) -> None:
        pieces = {(*order, number): piece for number, piece in enumerate(smaller(self._parts[order]))}
        self._parts |= pieces
        del self._parts[order]
        self._waiting.extendleft(reversed(pieces))
