"""The entries of a program, by its tree-sitter grammar. The grammars name their nodes much alike."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from unfence.checks.grammars.check import GrammarCheck
from unfence.checks.grammars.names import past_declarators
from unfence.checks.grammars.tree import text_of
from unfence.errors import TargetError
from unfence.files.structure.brackets import keyed
from unfence.files.structure.entry import FileEntry
from unfence.languages import without_literals

if TYPE_CHECKING:
    from tree_sitter import Node

_SKIPPED = re.compile(r".*comment|hash_bang_line|shebang|empty_statement|access_specifier")
_PREFIXES = ("decorator", "attribute_item")
_HEADER = re.compile(
    r"package_\w+|php_tag|pragma_directive|(?:file_scoped_)?namespace_(?:definition|declaration)"
)
_IMPORT = re.compile(r"import\w*|(?:namespace_)?use_declaration|using_directive|preproc_include")
_IMPORTED = ("named_imports", "use_list", "import_spec_list")
_REQUIRE = re.compile(r"""(?:[^=(]++= *+)?require(?:_relative|_once)?[ (]++["']([^"']++)["']\)?;?""")
_WRAPPER = re.compile(
    r"(?:export|expression|global)_statement|declaration_command"
    r"|(?:template|lexical|variable|type|const|var|field|property)_declaration"
)
_WRAPPED = re.compile(
    r"\w+_(?:spec|declarator|element|declaration|definition)|(?:class|struct)_specifier|type_alias"
    r"|local_function_statement|internal_module|(?:variable_)?assignment(?:_expression)?|call_expression"
)
_DECLARES = re.compile(
    rf"{_WRAPPED.pattern}|\w+_(?:item|specifier|signature|variant|constant)|declaration|preproc_\w*def"
    r"|(?:singleton_)?method|class|module|companion_object|call"
)
_GROUP = re.compile(
    r"(?:abstract_)?(?:class|record|object|contract|library|trait|namespace)_(?:declaration|definition)"
    r"|(?:impl|trait|mod)_item|class|(?:internal_)?module|companion_object"
)
_FUNCTION = re.compile(r"function|method|constructor|destructor|modifier_definition|func_literal|lambda")
_PARAMETERS = re.compile(r"\([^()]*+\)")
_RECEIVER = re.compile(r"(\w+)(?:\[.*\])?\)?$")
_ACCESSOR = ("get", "set")
# `app.get("/users", ...)` and `it "adds" do` are known by their first argument.
_CALL = re.compile(r"""[\w.$:>-]++[ (]\s*+(["'`])[^"'`\n]*+\1(?=\s*+(?:,|do\b))""")


def entries(language: str, text: str) -> list[FileEntry]:
    try:
        tree = GrammarCheck(language).parse(text)
    except TargetError as not_installed:
        raise ValueError(str(not_installed)) from None
    if not tree.is_sound:
        raise ValueError("it does not parse")
    root = tree.root
    parts = [node for node in root.named_children if not _SKIPPED.fullmatch(node.type)]
    has_a_guard = len(parts) == 1 and parts[0].type == "preproc_ifdef"
    return list(_Program(language, text).body(parts[0] if has_a_guard else root))


class _Program:
    def __init__(self, language: str, text: str) -> None:
        self.text, self.bare = text, without_literals(text, language)
        # For each byte, the offset of its character. The parser was given one more line end.
        is_first = (byte & 0xC0 != 0x80 for byte in f"{text}\n\n".encode(errors="replace"))
        self.offsets = range(len(text) + 2) if text.isascii() else list(accumulate(is_first, initial=0))

    def body(self, parent: Node) -> Iterator[FileEntry]:
        first = None
        for node in parent.named_children:
            if _SKIPPED.fullmatch(node.type) or node == parent.child_by_field_name("name"):
                continue
            first = first or node
            if node.type == "enum_body_declarations":
                yield from self.body(node)
            elif node.type in _PREFIXES:
                continue
            else:
                closer = node.next_sibling
                last = (
                    closer if closer and closer.type == ";" and closer.start_byte == node.end_byte else node
                )
                yield self._entry(node, *self._span(first, last))
            first = None

    def _entry(self, node: Node, start: int, end: int) -> FileEntry:
        text = self.text[start:end]
        if _HEADER.fullmatch(node.type) and not _body(node):
            return FileEntry("header", text.split()[0], start, end)
        if _IMPORT.fullmatch(node.type):
            return self._import(node, start, end)
        if required := _REQUIRE.fullmatch(text):
            return FileEntry("import", required[1], start, end)
        return self._declaration(_core(node), start, end)

    def _declaration(self, core: Node, start: int, end: int) -> FileEntry:
        name = _name(core)
        value = core.child_by_field_name("value") or core.child_by_field_name("right") or core
        if value.type in ("object", "array"):
            return keyed(name, start, end, self.offsets[value.start_byte], self.text, self.bare)
        body = _body(value)
        children = list(self.body(body)) if body else []
        role = _role(core, value) if name else "value"
        if role == "function" or name is None:
            children = [child for child in children if child.is_definition]
        parameters = _PARAMETERS.search(text_of(core).partition(f"{name}")[2][:2000])
        return FileEntry(role, name, start, end, children, parameters=parameters[0] if parameters else "")

    def _import(self, node: Node, start: int, end: int) -> FileEntry:
        below = [node, *node.named_children, *(each for child in node.children for each in child.children)]
        listed = next((each for each in below if each.type in _IMPORTED), None)
        names = listed.named_children if listed else [each for each in below if each.type == "import_spec"]
        children = [FileEntry("value", None, *self._span(each, each)) for each in names if not each.is_extra]
        source = node.child_by_field_name("source")
        name = text_of(source)[1:-1] if source else re.split(r"[{(]", self.text[start:end])[0].rstrip(";")
        is_go = any(each.type == "import_spec" for each in names)
        return FileEntry(
            "import", "import" if is_go else name, start, end, children, bool(listed) and not is_go
        )

    def _span(self, first: Node, last: Node) -> tuple[int, int]:
        start = self.offsets[first.start_byte]
        return start, start + len(self.text[start : self.offsets[last.end_byte]].rstrip())


def _core(node: Node) -> Node:
    """The declaration inside `export`, `const`, `template` and the like."""
    while _WRAPPER.fullmatch(node.type) and not node.child_by_field_name("name"):
        inner = [child for child in node.named_children if _WRAPPED.fullmatch(child.type)]
        if len(inner) != 1:
            break
        node = inner[0]
    return node


def _name(node: Node) -> str | None:
    field = node.child_by_field_name
    if node.type in ("call", "call_expression"):
        return call[0] if (call := _CALL.match(text_of(node))) else None
    if node.type == "export_statement":
        return "export default" if any(each.type == "default" for each in node.children) else None
    if node.type == "preproc_ifdef" or not _DECLARES.fullmatch(node.type):
        return None
    if node.type in ("impl_item", "companion_object", "constructor_definition"):
        return re.split(r"[{(]", text_of(node))[0].strip()
    if (named := _declared(node)) is None:
        return None
    receiver = field("receiver") or field("object")
    owner = _RECEIVER.findall(text_of(receiver)) if receiver else []
    return ".".join(
        [*owner, text_of(named), *(each.type for each in node.children if each.type in _ACCESSOR)]
    )


def _declared(node: Node) -> Node | None:
    field = node.child_by_field_name
    named = past_declarators(field("name") or field("left") or field("declarator") or field("property"))
    if named is None and node.type in ("variable_declaration", "const_element"):
        return node.children[0] if node.children[0].type in ("identifier", "name") else None
    return named


def _body(node: Node) -> Node | None:
    """Of a definition, of a Go or C type, or of the function that is a call's last argument."""
    field = node.child_by_field_name
    if (arguments := field("arguments")) and arguments.named_children and node.type == "call_expression":
        return _body(arguments.named_children[-1])
    if (inner := field("type") or field("block")) and node.type in ("type_spec", "type_definition", "call"):
        return _body(inner)
    lists = ("class_body", "enum_class_body", "field_declaration_list")
    return field("body") or next((child for child in node.children if child.type in lists), None)


def _role(core: Node, value: Node) -> Literal["group", "function", "value"]:
    """A struct, an enum or a class of C++ is one value, since the order of its members counts."""
    if _GROUP.fullmatch(core.type):
        return "group"
    is_a_function = _FUNCTION.search(value.type) or (core.type.startswith("call") and _body(core))
    return "function" if is_a_function else "value"
