"""One record a language. Whatever differs between languages is a field here, and nothing tests a name."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, Literal

from unfence.languages import lexing, statements


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    name: str
    kind: Literal["program", "shell", "query", "document", "markup", "text"]
    aliases: str = ""
    """Its other tags on a fence, with spaces between."""
    extensions: str = ""
    """Of the files that its syntax check can read, without the dot and with spaces between."""
    _: KW_ONLY
    checked_by: Literal["python", "sql", "document", "grammar"] | None = None
    literals: lexing.Literals | None = None
    statement: str | None = None
    """How a line begins that is surely code."""
    like_a_label: str | None = None
    """Code that could be taken for a label in prose, such as `Answer: ...`."""
    clause: str | None = None
    """How a line begins that would change what other code does, though it is no statement alone."""
    also_reads: str | None = None
    """A language whose code is valid in this one."""
    session: str | None = None
    """The tag of a block that shows its commands being typed."""
    hash_comments: bool = False
    triple_quotes: bool = False
    bare_strings: bool = False
    """A word without quotes is a string too, so its punctuation is the author's."""
    scalars: bool = False
    """A word or a number alone is a whole document."""
    redefines: bool = False
    """A second definition of a name takes over from the first."""
    overloads: bool = False
    repeatable_name: str = "_"
    """A name that one program may define many times."""
    once_a_file: str | None = None
    """How a line begins that one file can hold only once."""
    imports_come_first: bool = False
    functions_are_methods: bool = False
    """A function can only stand inside a class."""
    methods_need_their_class: bool = False
    """A bare name in `defines` does not ask for a method."""

    @property
    def is_program(self) -> bool:
        """Whether it defines names, so that several blocks can be parts of one answer."""
        return self.kind in ("program", "shell")


def _braces(name: str, aliases: str, extensions: str, literals: lexing.Literals, **facts: Any) -> Language:
    facts = {"checked_by": "grammar", "statement": statements.BRACES} | facts
    return Language(name, "program", aliases, extensions, literals=literals, **facts)


# fmt: off
_RECORDS = (
    Language(
        "python", "program", "py py3 python3 python2 ipython", "py pyi pyw",
        checked_by="python", literals=lexing.PYTHON, statement=statements.PYTHON,
        like_a_label=r"\w++: (?:[A-Z]\w*+|int|str|float|bool|list|dict)\b[^=(\n]*+=",
        hash_comments=True, triple_quotes=True, redefines=True,
    ),
    Language(
        "sql", "query",
        "postgres postgresql pgsql psql plpgsql mysql mariadb sqlite sqlite3 tsql t-sql mssql plsql "
        "bigquery googlesql snowflake duckdb sparksql", "sql",
        checked_by="sql", literals=lexing.SQL, statement=statements.SQL, clause=statements.SQL_CLAUSE,
    ),
    Language(
        "json", "document", "jsonc json5", "json",
        checked_by="document", literals=lexing.JSON, statement=statements.JSON, scalars=True,
    ),
    Language(
        "toml", "document", "", "toml",
        checked_by="document", literals=lexing.TOML, statement=statements.TOML,
        hash_comments=True, triple_quotes=True,
    ),
    Language(
        "yaml", "document", "yml", "yaml yml",
        checked_by="document", literals=lexing.YAML, statement=statements.YAML, like_a_label=".",
        hash_comments=True, bare_strings=True, scalars=True,
    ),
    _braces(
        "javascript", "js jsx mjs cjs node nodejs ecmascript", "js jsx mjs cjs", lexing.JAVASCRIPT,
        methods_need_their_class=True,
    ),
    _braces(
        "typescript", "ts tsx mts cts", "ts tsx mts cts", lexing.JAVASCRIPT,
        also_reads="javascript", methods_need_their_class=True,
    ),
    _braces("go", "golang", "go", lexing.GO, repeatable_name="init", imports_come_first=True),
    _braces("rust", "rs", "rs", lexing.RUST),
    _braces(
        "java", "", "java", lexing.JAVA,
        triple_quotes=True, overloads=True, once_a_file=r"public (?:\w+ )?class ", functions_are_methods=True,
        imports_come_first=True,
    ),
    _braces("c", "h", "c", lexing.C),
    # A file that ends in .h may be either, and the grammar of C++ reads both.
    _braces("cpp", "c++ cc cxx hpp", "cpp cc cxx hpp hh hxx h", lexing.C, also_reads="c", overloads=True),
    Language(
        "bash", "shell", "sh shell zsh shellscript", "sh bash",
        checked_by="grammar", literals=lexing.BASH, statement=statements.BASH, clause=r"\$ (?=\S)",
        session="console", hash_comments=True, bare_strings=True, redefines=True,
    ),
    _braces("solidity", "sol", "sol", lexing.SOLIDITY, overloads=True),
    _braces(
        "csharp", "c# cs", "cs", lexing.CSHARP,
        triple_quotes=True, overloads=True, functions_are_methods=True, imports_come_first=True,
    ),
    _braces(
        "kotlin", "kt kts", "kt kts", lexing.KOTLIN,
        statement=statements.KOTLIN, triple_quotes=True, overloads=True, imports_come_first=True,
    ),
    Language(
        "ruby", "program", "rb", "rb rake gemspec",
        checked_by="grammar", literals=lexing.RUBY, statement=statements.RUBY, hash_comments=True,
        redefines=True,
    ),
    _braces("php", "", "php", lexing.PHP, statement=statements.PHP, once_a_file=r"<\?php"),
    Language(
        "html", "markup", "htm", "html htm",
        checked_by="grammar", literals=lexing.MARKUP, statement=statements.MARKUP,
    ),
    Language("xml", "markup", "", "xml", literals=lexing.MARKUP),
    Language("css", "document", "", "css", literals=lexing.CSS),
    Language("swift", "document", "", "swift", literals=lexing.JAVA),
    Language("markdown", "text", "md", "md markdown"),
    Language("text", "text", "txt plain plaintext", "txt"),
    Language("diff", "document", "", "diff patch"),
    Language("console", "document"),
)
# fmt: on
LANGUAGES = {record.name: record for record in _RECORDS}
NAMES = {alias: record.name for record in _RECORDS for alias in (record.name, *record.aliases.split())}
_BY_EXTENSION = {extension: record for record in _RECORDS for extension in record.extensions.split()}


def canonical(language: str) -> str:
    """`C++` as `cpp`. A name that is not known is only put in lower case."""
    lowered = language.strip().lower()
    return NAMES.get(lowered, lowered)


@lru_cache
def language_named(name: str) -> Language:
    """By its name or an alias. Of a language that is not known, the record says nothing."""
    return LANGUAGES.get(canonical(name)) or Language(canonical(name), "document")


def language_of_path(path: str) -> Language | None:
    _, dot, extension = path.rpartition(".")
    return _BY_EXTENSION.get(extension.lower()) if dot else None


@lru_cache
def statement(language: str) -> re.Pattern[str]:
    """Matches, from the start of a line, what is surely meant as code."""
    return re.compile(rf"^[ \t]*+(?:{language_named(language).statement or statements.BRACES})", re.MULTILINE)


@lru_cache
def literals(language: str) -> re.Pattern[str]:
    """Matches a string or a comment (the group `comment`). Other languages are read as Python is."""
    comments, strings = language_named(language).literals or lexing.PYTHON
    return re.compile("|".join((f"(?P<comment>{comments})", *strings)))


def without_literals(code: str, language: str) -> str:
    """The code with comments blanked out and strings filled with quotes. Offsets are kept."""
    return literals(language).sub(_filler, code)


def _filler(literal: re.Match[str]) -> str:
    return (" " if literal.lastgroup == "comment" else '"') * (literal.end() - literal.start())
