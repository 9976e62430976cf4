"""Where each grammar differs from its language: what it refuses though valid, and takes though broken."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from unfence.checks.base import Flaw
from unfence.checks.grammars.preprocessor import preprocessed
from unfence.languages import without_literals
from unfence.languages.sanitize import blank, edited

PHP_TEMPLATE = r"\A\s*+<|<\?(?i:php|=)"
Respell = Callable[[str, str, Callable[[str], bool]], tuple[list[str], list[Flaw]]]
"""Given code, its language and its parser: texts of its length that must all parse, and what they skip."""


@dataclass(frozen=True)
class Grammar:
    wheel: str = ""
    """Its name after `tree_sitter_`, if that is not the language's."""
    variants: tuple[str, ...] = ("language",)
    """The code passes if one of these grammars takes it."""
    template: tuple[str, str] | None = None
    """Another grammar, and a pattern that finds the code to be text with tags, which that one is for."""
    respell: Respell | None = None
    misplaced: str = ""
    """A query that captures as `@wrong` what the language does not allow."""


def _spellings(*rules: tuple[str, str], in_literals: tuple[tuple[str, str], ...] = ()) -> Respell:
    """A rule is a pattern, and what its group becomes; the last character of that fills up the length."""

    def applied(pattern: str, new: str, code: str, seen: str) -> str:
        spans = (found.span(1) for found in re.finditer(pattern, seen, re.MULTILINE) if found[1])
        return edited(code, [blank(*span, filler=new) for span in spans])

    def respell(code: str, language: str, parses: object) -> tuple[list[str], list[Flaw]]:
        for pattern, new in in_literals:
            code = applied(pattern, new, code, code)
        bare = without_literals(code, language)
        for pattern, new in rules:
            code, bare = applied(pattern, new, code, bare), applied(pattern, new, bare, bare)
        return [code], []

    return respell


def _keywords(nodes: str, words: str) -> str:
    """A grammar takes a keyword as a name wherever the keyword itself cannot stand."""
    return f'({nodes} (#match? @wrong "^({words.replace(" ", "|")})$"))'


_COMMENT = r"//.*\n?|/\*(?s:.*?)(?:\*/|\Z)"
_TYPESCRIPT = _spellings(
    (r"[<,]\s*+(?:const )?(in out|in|out) (?=[\w$]++\s*+(?:[,=>]|extends\b))", " "),
    (r"\bexport (type)(?= *+\*)", " "),
    (r'\b(import\("++\))(?=\s*+[.<])', "_"),
    (r"\bexport (default function ?)(?=[(<])", "function _"),
    # In an interface, a signature that begins with `<` needs no semicolon before it.
    in_literals=(
        (
            rf"{_COMMENT}|(?<=[\w>\])}}\"'])(?<!=>)(?=[ \r]*+(?://|\n))(\s)(?>(?:\s++|{_COMMENT})*)(?=<[\w\s])",
            ";",
        ),
    ),
)
_BASH = _spellings(
    (r"\bfor \w++(\s)\s*+do\b", ";"),
    # What follows `[` is only the arguments of a command.
    (r"(?<![^\s;(&|!])(\[)(?=\s)", "x"),
    (r"(`[^`]*+`)", "x"),
    # After two assignments, the grammar takes the next line as their command.
    (r"(?<!\S)\w++=[^\s;()]*+ ++\w++=[^\s;()]*+[ \r]*+(\n)(?=\s*+(?:if|for|while|case|until)\b)", ";"),
    (r"(?<!\$)([?*+@!]\([^()\n]++\))", "x"),
    (r" =~ ++((?>(?:[^\s()]|\([^()\n]*+\))+))", "x"),
    (r"(?:\bin|;;&?)\s++(?!esac\b)([^\s()|;&<>`]++(?>(?: *+\| *+[^\s()|;&<>`]++)*)) *+\)", "x"),
    (r"\bfor \w++ (in)(?=\s*+;)", " "),
    in_literals=(
        (r"\$\{(?>((?:[^{}\"'`()\n\\]|\\.)+))\}", "x"),
        (r"\$\(\(([^()\"'`\n]++)\)\)", "1"),
        (r"(?<!\\)(`[^`\"\n\\]++`)", "x"),
        (r"\\\\|(\\[()])", "x"),
    ),
)
_BASH_MISPLACED = (
    _keywords("(command . (command_name (word) @wrong))", "then else elif fi do done esac in [}]")
    + '((command (command_name) @name (subshell) @wrong) (#not-match? @name "^(time|coproc)$"))'
)
_RUBY_BODIES = " ".join(
    f"({body} (identifier) @wrong)" for body in ("program", "body_statement", "then", "else")
)
_END_TAG_IS_OPTIONAL = "html|head|body|p|li|dt|dd|thead|tbody|tfoot|tr|th|td|option|optgroup|colgroup"
_OTHER_DIRECTIVES = "pragma|error|warning|undef|line|include|import|embed"
_C = Grammar(
    respell=preprocessed,
    misplaced=_keywords("[(identifier) (type_identifier)] @wrong", "else return case while for if do break")
    + f'((preproc_directive) @wrong (#not-match? @wrong "{_OTHER_DIRECTIVES}"))'
    + '((system_lib_string) @wrong (#not-match? @wrong "^<[^<> ]+>$"))',
)
GRAMMARS = {
    "bash": Grammar(respell=_BASH, misplaced=_BASH_MISPLACED),
    "c": _C,
    "cpp": _C,
    "csharp": Grammar("c_sharp"),
    "html": Grammar(
        respell=_spellings(
            (r"<[/!?]?[A-Za-z][^<>]*+>|([<>&])(?![/!?A-Za-z#])", "x"),  # Outside a tag, these are text.
            (r"(?<=\w)=([^\s\"<>]++)", "x"),
            (rf"(</?(?i:{_END_TAG_IS_OPTIONAL})(?:\s[^<>]*+)?>)", "x"),
        ),
        misplaced="(erroneous_end_tag) @wrong",
    ),
    "java": Grammar(
        misplaced=_keywords(
            "[(identifier) (type_identifier)] @wrong",
            "abstract boolean break byte case catch char class continue do double else enum extends final "
            "finally float for if implements import instanceof int interface long new package private "
            "protected public return short static switch throw throws try void while",
        )
    ),
    # The grammar wants a line break before the bracket that closes a class.
    "kotlin": Grammar(respell=_spellings((r"\S( )(?=\})", "\n"))),
    "php": Grammar(variants=("language_php_only",), template=("language_php", PHP_TEMPLATE)),
    "ruby": Grammar(misplaced=_keywords(f"[{_RUBY_BODIES}]", "end else elsif when then do rescue ensure")),
    "solidity": Grammar(
        misplaced=_keywords(
            "(identifier) @wrong",
            "contract else emit event external for function if import internal mapping memory modifier "
            "private public pure return returns struct view while",
        )
    ),
    "typescript": Grammar(variants=("language_typescript", "language_tsx"), respell=_TYPESCRIPT),
}
