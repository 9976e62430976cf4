"""The syntax check that a tree-sitter grammar makes."""

from __future__ import annotations

import re
import time
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from unfence.checks.base import Definition, Flaw, SyntaxCheck, missing
from unfence.checks.grammars.names import declared, defined
from unfence.checks.grammars.table import GRAMMARS, Grammar
from unfence.checks.grammars.tree import MOST_FLAWS, Tree, seconds_for, text_of
from unfence.errors import TargetError

if TYPE_CHECKING:
    from tree_sitter import Language, Query

_LITERAL = re.compile(
    r"comment|string|_char|char_|rune|regex|text$|heredoc_(?:body|content)|quoted_attribute"
)


class GrammarCheck(SyntaxCheck):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._row = GRAMMARS.get(language, Grammar())
        try:
            from tree_sitter import Language

            wheel = import_module(f"tree_sitter_{self._row.wheel or language}")
        except ImportError:
            raise TargetError(
                f"checking {language} needs the extra unfence[languages]: install unfence with it, "
                "for example with pip install '.[languages]' in unfence's folder"
            ) from None
        # Some wheels still hand the grammar over in the old way.
        warnings.filterwarnings("ignore", "int argument support", DeprecationWarning, __name__)
        names = [*self._row.variants, *(self._row.template or ())[:1]]
        self._grammars = {name: Language(getattr(wheel, name)()) for name in names}

    def _find_flaws(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        if foreign := self._foreign_characters(code):
            return foreign
        trees, doubts = self._read(code)
        for tree in trees:
            if flaws := tree.flaws() or self._misplaced(tree):
                return flaws
        parts = [part for tree in trees for part in tree.root.children] if defines else []
        names = list(dict.fromkeys(name for part in parts for name, _ in declared(part)))
        bare_methods = not self.record.methods_need_their_class
        return missing(defines, names, bare_methods=bare_methods) + doubts

    def definitions(self, code: str) -> list[Definition]:
        tree = self._read(code)[0][0]
        statements = tree.root.children
        found = [
            Definition(name, *span)
            for statement, span in zip(statements, tree.spans(statements), strict=True)
            for name in defined(statement)
        ]
        return found or ([] if tree.is_sound else super().definitions(code))

    def extent(self, code: str, definition: Definition) -> tuple[int, int] | None:
        return definition.start, definition.end

    def _literal_spans(self, code: str) -> list[tuple[int, int]]:
        tree = self._read(code)[0][0]
        if not tree.is_sound and self.record.kind == "markup":
            return [(0, len(code))]
        # In a broken tree, only the text around PHP's tags is sure.
        is_literal = _LITERAL.search if tree.is_sound else "text".__eq__
        nodes, found = [tree.root], []
        while nodes:
            node = nodes.pop()
            if node.is_named and is_literal(node.type):
                found.append(node)
            else:
                nodes += reversed(node.children)
        return list(tree.spans(found))

    def _read(self, code: str) -> tuple[list[Tree], list[Flaw]]:
        """The code as it is or, if the grammar refuses that, in spellings that the grammar knows."""
        tree = self.parse(code)
        if self._row.respell is None or not tree.is_whole or (tree.is_sound and not self._misplaced(tree)):
            return [tree], []
        deadline = time.thread_time() + seconds_for(len(code))
        # Once the time is over, the rest is left as it is spelt.
        parses = cache(lambda text: time.thread_time() > deadline or self.parse(text).is_sound)
        texts, doubts = self._row.respell(code, self.language, parses)
        return [tree if text == code else self.parse(text) for text in dict.fromkeys(texts)], doubts

    def parse(self, code: str) -> Tree:
        template = self._row.template
        for name in template[:1] if template and re.search(template[1], code) else self._row.variants:
            tree = Tree(code, self._grammars[name])
            if tree.is_sound or not tree.is_whole:
                break
        return tree

    def _misplaced(self, tree: Tree) -> list[Flaw]:
        from tree_sitter import QueryCursor

        if not self._row.misplaced:
            return []
        nodes = QueryCursor(_query(tree.grammar, self._row.misplaced)).captures(tree.root).get("wrong", [])
        return [
            Flaw(tree.offset(node.start_byte), f"unexpected {text_of(node)[:40].partition(chr(10))[0]!r}")
            for node in sorted(nodes, key=lambda node: node.start_byte)[:MOST_FLAWS]
        ]


@cache
def _query(grammar: Language, pattern: str) -> Query:
    from tree_sitter import Query

    return Query(grammar, pattern)
