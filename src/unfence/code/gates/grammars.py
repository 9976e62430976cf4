"""The languages that tree-sitter judges. Its grammars are made for editors, so this gate is approximate."""

from __future__ import annotations

import math
import re
import time
import warnings
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING

from unfence.code.gates.base import Definition, Flaw, Gate, undefined
from unfence.errors import TargetError

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_FAULTS = 10
_CHUNK = 512
_MOST_PASSES = 30
_MOST_SECONDS_A_BYTE = 10e-6
_DEEPEST_SCOPE = 20
_LITERAL = re.compile(r"comment|string|_char|char_|rune|regex|jsx_text|heredoc_(?:body|content)")
_DEFINING = re.compile(
    r"(?:generator_|abstract_)?(?:function|method|class|struct|enum|union|trait|interface|record|contract"
    r"|library|modifier|macro|type_alias|type|mod)_(?:declaration|definition|item|specifier|spec)"
    r"|type_alias|preproc_function_def"
)
_BINDING = re.compile(
    r"variable_(?:declarator|assignment)|(?:const|static)_item|(?:const|var)_spec|init_declarator|preproc_def"
    r"|assignment_expression|state_variable_declaration|public_field_definition"
)
_CALLABLE = frozenset(
    ("arrow_function", "function_expression", "generator_function", "class", "func_literal")
)
_WRAPPING = re.compile(
    r"ERROR|export_statement|expression_statement|declaration(?:_list|_command)?|linkage_specification"
    r"|(?:lexical|variable|type|const|var|template|field)_declaration|var_spec_list|namespace_definition"
    r"|internal_module|preproc_(?:if|ifdef|else)|(?:class|contract|enum|interface)_body|field_declaration_list"
)
# Where functions can stand outside a class, a method is not what a bare name asks for.
_METHODS_NEED_THEIR_CLASS = ("javascript", "typescript")


class GrammarGate(Gate):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        try:
            from tree_sitter import Language

            grammar = import_module(f"tree_sitter_{language.replace('csharp', 'c_sharp')}")
        except ImportError:
            raise TargetError(
                f"the gate for {language} needs the extra unfence[languages]: install unfence with it, "
                "for example with pip install '.[languages]' in unfence's folder"
            ) from None
        variants = ("language_typescript", "language_tsx") if language == "typescript" else ("language",)
        if language == "php":
            variants = ("language_php",)
        if language == "solidity":  # Its wheel still hands the grammar over in the old way.
            warnings.filterwarnings("ignore", "int argument support", DeprecationWarning, __name__)
        self._grammars = [Language(getattr(grammar, variant)()) for variant in variants]

    def _faults(self, code: str, defines: Sequence[str]) -> list[Flaw]:
        if foreign := self._foreign_characters(code):
            return foreign
        source = code.encode()
        root, whole = self._parse(source)
        if root.has_error or not whole:
            errors = [
                Flaw(_offset(source, at), message) for at, message in islice(_errors(root), _MOST_FAULTS)
            ]
            return errors if whole else [Flaw(None, "the code is too tangled to be parsed", "too_large")]
        names = [name for part in root.children for name, _ in _declared(part)] if defines else []
        known = set(names)
        if self.language not in _METHODS_NEED_THEIR_CLASS:
            known.update(name.rpartition(".")[2] for name in names)
        return [undefined(name, names) for name in defines if name.replace("::", ".") not in known]

    def definitions(self, code: str) -> list[Definition]:
        source = code.encode(errors="replace")
        root, _ = self._parse(source)
        found = [
            Definition(name, *span)
            for statement, span in zip(root.children, _spans(root.children, source), strict=True)
            for name in _defined(statement)
        ]
        return found or (super().definitions(code) if root.has_error else [])

    def extent(self, code: str, definition: Definition) -> tuple[int, int] | None:
        return definition.start, definition.end

    def _literal_spans(self, code: str) -> list[tuple[int, int]]:
        source = code.encode(errors="replace")
        root, whole = self._parse(source)
        nodes, found = [root] if whole and not root.has_error else [], []
        while nodes:
            node = nodes.pop()
            if node.is_named and _LITERAL.search(node.type):
                found.append(node)
            else:
                nodes += reversed(node.children)
        return list(_spans(found, source))

    def _parse(self, source: bytes) -> tuple[Node, bool]:
        """The tree, and whether it is of the whole source."""
        from tree_sitter import Parser

        # A parser cannot be shared between threads, and is cheap to make.
        for grammar in self._grammars:
            feed = _Feed(source + b"\n")
            root = Parser(grammar).parse(feed.read).root_node
            whole = feed.finish()
            if whole and not root.has_error:
                break
        return root, whole


class _Feed:
    """Hands tree-sitter the source, and ends it early if recovering from errors turns quadratic.

    Mostly that shows as the rest being read again at each error. The clock, set far beyond what valid code
    takes, is for the cases where it does not.
    """

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.reads_left: float = _MOST_PASSES * (len(source) // _CHUNK + 30)
        self.deadline = time.thread_time() + 2 + len(source) * _MOST_SECONDS_A_BYTE

    def read(self, offset: int, point: object) -> bytes:
        self.reads_left = self.reads_left - 1 if time.thread_time() < self.deadline else -1
        return self.source[offset : offset + _CHUNK] if self.reads_left >= 0 else b""

    def finish(self) -> bool:
        """Whether all was handed over. The limits are lifted, since the tree reads its nodes' text here."""
        whole = self.reads_left >= 0
        self.reads_left = self.deadline = math.inf
        return whole


def _offset(source: bytes, byte: int) -> int:
    return len(source[:byte].decode(errors="ignore"))


def _spans(nodes: list[Node], source: bytes) -> Iterator[tuple[int, int]]:
    """In characters, for nodes that follow each other."""
    byte = end = 0
    for node in nodes:
        start = end + len(source[byte : node.start_byte].decode(errors="ignore"))
        byte = node.end_byte
        end = start + len(source[node.start_byte : byte].decode(errors="ignore"))
        yield start, end


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _errors(root: Node) -> Iterator[tuple[int, str]]:
    nodes = [root]
    while nodes:
        node = nodes.pop()
        broken = [child for child in node.children if child.has_error]
        if node.is_missing:
            yield node.start_byte, f"expected {node.type if node.is_named else repr(node.type)}"
        elif broken:
            nodes += reversed(broken)
        elif node.end_byte >= root.end_byte - 1 and node.child_count > 1:
            yield node.start_byte, "what begins here is never completed; is a bracket or a quote left open?"
        else:
            excerpt = _text(node)[:40].partition("\n")[0]
            yield node.start_byte, f"unexpected {excerpt!r}"


def _defined(statement: Node) -> list[str]:
    """Its functions and types. In Rust, two traits can each give a type a method of the same name."""
    field = statement.child_by_field_name
    if (trait := field("trait")) and (implemented := field("type")):
        return [f"{_text(trait)}.{_text(implemented)}"]
    return [name for name, is_value in _declared(statement) if not is_value]


def _declared(node: Node, owner: str = "", depth: int = 0) -> Iterator[tuple[str, bool]]:
    """Each dotted name that a statement declares, and whether it is a plain value: no function or type."""
    field = node.child_by_field_name
    inner: list[Node] = []
    if node.type == "impl_item" and (implemented := field("type")) and (body := field("body")):
        owner, inner = _text(implemented).partition("<")[0] + ".", [body]
    elif _DEFINING.fullmatch(node.type) and (name := _name(node)):
        body = field("body")
        if receiver := field("receiver"):
            owner = "".join(re.findall(r"(\w+)(?:\[.*\])?\)$", _text(receiver))) + "."
        if body or not node.type.endswith("_specifier"):
            yield owner + name, False
        owner, inner = f"{owner}{name}.", [body] if body else []
    elif _BINDING.fullmatch(node.type) and (name := _name(node)):
        value = field("value") or field("right")
        yield owner + name, value is None or value.type not in _CALLABLE
    elif _WRAPPING.fullmatch(node.type):
        inner = node.named_children
    if depth < _DEEPEST_SCOPE:
        for child in inner:
            yield from _declared(child, owner, depth + 1)


def _name(node: Node) -> str | None:
    field = node.child_by_field_name
    named = field("name") or field("left") or field("declarator")
    # In C the name lies at the heart of its declarators: `*(*name)(int)`.
    while named is not None and named.type.endswith("_declarator") and named.named_children:
        named = named.child_by_field_name("declarator") or named.named_children[-1]
    if named is None:
        return None
    return re.sub(r"^(?:module\.)?exports\.", "", _text(named)).replace("::", ".")
