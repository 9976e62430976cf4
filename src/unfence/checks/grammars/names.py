"""The names that a syntax tree declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from unfence.checks.grammars.tree import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_DEEPEST_SCOPE = 20
_DEFINING = re.compile(
    r"(?:generator_|abstract_)?(?:function|method|class|struct|enum|union|trait|interface|record|contract"
    r"|library|modifier|macro|type_alias|type|mod|object|local_function)_(?:declaration|definition|item|specifier|spec|statement)"
    r"|type_alias|preproc_function_def|(?:singleton_)?method|class|module"
)
_BINDING = re.compile(
    r"variable_(?:declarator|assignment)|(?:const|static)_item|(?:const|var)_spec|init_declarator|preproc_def"
    r"|assignment_expression|state_variable_declaration|public_field_definition|assignment"
)
_CALLABLE = frozenset(
    ("arrow_function", "function_expression", "generator_function", "class", "func_literal")
)
_WRAPPING = re.compile(
    r"ERROR|export_statement|expression_statement|declaration(?:_list|_command)?|linkage_specification"
    r"|(?:lexical|variable|type|const|var|template|field)_declaration|var_spec_list|namespace_definition"
    r"|internal_module|preproc_(?:if|ifdef|else)|(?:class|contract|enum|interface)_body|field_declaration_list"
    r"|global_statement|(?:file_scoped_)?namespace_declaration|property_declaration|body_statement"
)


def defined(statement: Node) -> list[str]:
    """Its functions and types. In Rust, two traits can each give a type a method of the same name."""
    field = statement.child_by_field_name
    if (trait := field("trait")) and (implemented := field("type")):
        return [f"{text_of(trait)}.{text_of(implemented)}"]
    return [name for name, is_value in declared(statement) if not is_value]


def declared(node: Node, owner: str = "", depth: int = 0) -> Iterator[tuple[str, bool]]:
    """Each dotted name that a statement declares, and whether it is a plain value: no function or type."""
    field = node.child_by_field_name
    inner: list[Node] = []
    if node.type == "impl_item" and (implemented := field("type")) and (body := field("body")):
        owner, inner = text_of(implemented).partition("<")[0] + ".", [body]
    elif _DEFINING.fullmatch(node.type) and (name := _name(node)):
        body = field("body") or next((each for each in node.children if each.type == "class_body"), None)
        if receiver := field("receiver"):
            owner = "".join(re.findall(r"(\w+)(?:\[.*\])?\)$", text_of(receiver))) + "."
        if body or not node.type.endswith("_specifier"):
            yield owner + name, False
        owner, inner = f"{owner}{name}.", [body] if body else []
    elif _BINDING.fullmatch(node.type) and (name := _name(node)):
        value = field("value") or field("right")
        yield owner + name, value is None or value.type not in _CALLABLE
    elif node.type == "variable_declaration" and node.children[0].type == "identifier" and not field("type"):
        yield owner + text_of(node.children[0]), True  # Kotlin's, which has no fields.
    elif _WRAPPING.fullmatch(node.type):
        inner = node.named_children
        if node.type == "namespace_definition" and (body := field("body")):
            inner = body.named_children
    if depth < _DEEPEST_SCOPE:
        for child in inner:
            yield from declared(child, owner, depth + 1)


def past_declarators(named: Node | None) -> Node | None:
    """In C the name lies at the heart of its declarators: `*(*name)(int)`."""
    while named is not None and named.type.endswith("_declarator") and named.named_children:
        named = named.child_by_field_name("declarator") or named.named_children[-1]
    return named


def _name(node: Node) -> str | None:
    field = node.child_by_field_name
    named = past_declarators(field("name") or field("left") or field("declarator"))
    if named is None:
        return None
    name = re.sub(r"^(?:module\.)?exports\.", "", text_of(named)).replace("::", ".")
    return name.removeprefix("$") if named.type == "variable_name" else name
