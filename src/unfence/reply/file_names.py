"""Which file a block is: by its fence, the lines above it, or a comment on its first line.

The shape of a line decides, so a reply may be in any human language. Words count only in a caption: `File:`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from unfence.languages import LANGUAGES, language_named, language_of_path
from unfence.reply import phrases

if TYPE_CHECKING:
    from unfence.reply.fences import Block

# Beside those of the known languages. They tell `App.vue` from `jest.mock`.
_EXTENSIONS = re.compile(
    r"vue|svelte|astro|s[ac]ss|less|ejs|hbs|pug|j2|jinja2?|erb|twig|jsp|cshtml|razor|xaml|svg|mdx|rst|tex|csv"
    r"|tsv|ini|cfg|conf|env|example|properties|gradle|cmake|mk|lock|mod|csproj|sln|plist|tf|tfvars|hcl|proto"
    r"|graphql|gql|prisma|jsonc|jsonl|ipynb|dart|scala|lua|pl|r|jl|exs?|erl|hs|ml|clj|zig|nim|m|mm|v|sv|vhdl?"
    r"|asm|cu|ino|gd|glsl|vb|fs|bat|cmd|ps1|zsh|fish|service|nix",
    re.IGNORECASE,
)
_WITHOUT_EXTENSION = re.compile(
    r"(?:Docker|Container|Make|Gem|Rake|Proc|Jenkins|Vagrant|Pip|Caddy|[Jj]ust)file(?:\.\w+)?|makefile"
    r"|LICENSE|NOTICE|README|CODEOWNERS"
    r"|\.(?:env(?:\.[\w.]+)?|\w+ignore|\w+rc|gitattributes|editorconfig|htaccess)"
)
_PRODUCT = re.compile(
    r"(?:[Nn]ode|[Nn]ext|Nuxt|Nest|[Vv]ue|React|Angular|Express|Three|D3|Chart|Alpine|Ember|p5)\.[jJ][sS]"
)
_PATH = re.compile(r"(?:[A-Za-z]:(?=[/\\]))?[\w.@+~$/\\\[\]()-]++")
_WITH_EXTENSION = re.compile(r"\.?[^.].*\.[A-Za-z][A-Za-z\d]*")
_FROM_A_ROOT = re.compile(r"/\w++/|~/|(?:.*/)?\.[.\w]*+/")
# Without quotes round it, a path ends with its last ASCII letter, since Korean attaches particles to it.
_MENTION = re.compile(
    r"`([^`\n]++)`|\*\*([^*`\s]++)\*\*|\w++://\S*+|((?:[A-Za-z]:(?=[/\\]))?[\w.@+~/\\-]++)", re.ASCII
)
_FOLDER = re.compile(
    r"""(?<!\w)(?P<before>\w*+)[ ]? (?:`|\*\*|") (?P<quoted>[\w./-]++) (?:`|\*\*|") (?=[ ]?(?P<after>\w*+))
      | (?<![^ (]) (?P<bare>(?>(?:[\w.-]++/)+)) (?![\w\[(]|\.\w)
    """,
    re.VERBOSE,
)
_BEGUN_PATH = re.compile(r"/[\w-]++ \Z")
_BRANCH = re.compile(r"^([ \t\xa0│|]{0,80}?(?:[├└]─++|[|`+]--++) ?)([\w.-]++)", re.MULTILINE)
_TEST = re.compile(
    r"^(?:def test_|class Test|func Test|[ \t]*+(?:@Test\b|(?:describe|test)\([\"']))"
    r"|\bclass \w+(?:Tests?\b|\(.{0,40}TestCase)|self\.assert[A-Z]",
    re.MULTILINE,
)
_LIST_MARK = re.compile(r"(?:[-*+]|\d{1,3}\\?[.)])[ \t]++")
_DECORATION = "#>*`'\"“”‘’「」=:： \t\r\ufeff"
_CAPTION = re.compile(r"(\w++(?: \w++){0,2})[*`]*+ ?[:：][*\s]*+")
_COMMENT = re.compile(r"[ \t]*+(?:#|//+|--|;+|%|/\*+|<!--|\{[#%]|\{/\*)(.*?)(?:\*/\}?|-->|[#%]\})?")
_REMARK = re.compile(r" (?:\(|[-–—] )")
_PREAMBLE = re.compile(r"#!|<\?(?:php\s*+$|xml)")
_FENCE = re.compile(r"[\s>]*+(?:(?:```++|~~~++)[^`]*+|</?(?:source|code|pre)>\w*+\s*+)")
_WORDS_THEN_A_NAME = re.compile(r"[^`]*[\u2e80-\ud7ff][A-Za-z][^`]*[:：]\W*+")
FILE_TAG = re.compile(
    r"[ \t]*+<(?=[\w-]*?(?i:file)|[^<>]*? (?:file|filename|filePath|file_path|path)=)(?P<tag>[\w-]++)"
    r"[^<>]*? (?:path|name|file|filename|filePath|file_path)=(?P<quote>[\"'])(?P<path>[^\"'<>]++)(?P=quote)"
    r"[^<>]*+(?<!/)>"
)
LONGEST_LINE = 1000


class Names(NamedTuple):
    paths: tuple[str, ...] = ()
    """More than one, if the signs disagree."""
    mentioned: bool = False
    """Only the prose has it, which may be speaking of a part of the file."""


def with_names(text: str, blocks: Sequence[Block]) -> list[Block]:
    """The blocks of a text, each with its `filename` where it has exactly one."""
    named = []
    previous_end = 0
    for block in blocks:
        paths = names_of(block, prose_lines(text[previous_end : block.start])).paths
        named.append(replace(block, filename=paths[0]) if len(paths) == 1 else block)
        if not is_a_label(text, block):
            previous_end = block.end
    return named


def is_a_label(text: str, block: Block) -> bool:
    """A name between three backticks on one line is no block."""
    return text.endswith("```", 0, block.start) and is_path(block.text)


def names_of(block: Block, above: Sequence[str]) -> Names:
    """`above` are the `prose_lines` since the block before."""
    stated = [block.filename, *(label for label in labels_above(above) if _suits(label, block))]
    stated += _commented(block.text, next(filter(None, stated), None))
    mentioned = _mentioned(block, above)
    if mentioned and not any(stated):
        return Names((mentioned,), mentioned=True)
    # Prose may speak of any file, so it counts against a stated name only where it ends with its own.
    introduces = mentioned and above[-1].rstrip(_DECORATION).endswith(mentioned)
    is_stated = _last_part(mentioned).lower() in (_last_part(name).lower() for name in filter(None, stated))
    return Names(agreed([*stated, mentioned] if introduces and not is_stated else stated))


def _mentioned(block: Block, above: Sequence[str]) -> str:
    """The one path in the prose that this block can be the text of, or nothing."""
    paths = [path for path in mentioned_above(above) if _suits(path, block)]
    is_its_own = len(paths) == 1 and not (
        _is_another_language(paths[0], block) or _uses(block.text, paths[0])
    )
    return paths[0] if is_its_own else ""


def prose_lines(text: str) -> list[str]:
    """Without fences, and without the blank lines at the end."""
    lines = [line for line in text.split("\n") if not _FENCE.fullmatch(line)]
    while lines and not lines[-1].strip(" \t\r>"):
        lines.pop()
    return lines


def labels_above(lines: Sequence[str]) -> list[str]:
    """The path on the last line. Under a list of paths, any of them may be meant, so there are two."""
    last = label_in(lines[-1]) if lines else None
    other = label_in(lines[-2]) if last and len(lines) > 1 else None
    return [label for label in (other, last) if label]


def mentioned_above(lines: Sequence[str]) -> tuple[str, ...]:
    """The paths in the last line; or, if it has none, the one label that heads the prose."""
    if lines and (paths := agreed(paths_in(lines[-1]))):
        return paths
    for number in reversed(range(len(lines))):
        if labels := labels_above(lines[max(number - 1, 0) : number + 1]):
            return () if _LIST_MARK.match(lines[number].lstrip()) and len(labels) > 1 else agreed(labels)
        if lines[number].startswith("#") or paths_in(lines[number]):
            break
    return ()


def label_in(line: str) -> str | None:
    """The path of a line that holds little else: `**a.py**`, `File: a.py`, `## Styles (a.css)`, a tag."""
    if len(line) > LONGEST_LINE:
        return None
    if tag := FILE_TAG.fullmatch(line.rstrip()):
        return tag["path"]
    bare = undecorated(line)
    if is_path(bare) and not _WORDS_THEN_A_NAME.fullmatch(line):
        return None if _PRODUCT.fullmatch(bare) and "`" not in line and bare[0].isupper() else bare
    is_title = line.lstrip().startswith(("#", "**")) and len(bare.split()) <= 4
    paths = paths_in(line) if is_title else []
    return paths[0] if len(paths) == 1 and bare.rstrip(")`").endswith(paths[0]) and bare[-1] == ")" else None


def undecorated(line: str) -> str:
    """Without the marks of Markdown or of a comment, and without a caption such as `File:`."""
    if comment := _COMMENT.fullmatch(line.rstrip()):
        line = comment[1]
    line = line.strip(_DECORATION)
    if mark := _LIST_MARK.match(line):
        line = line[mark.end() :].strip(_DECORATION)
    if (caption := _CAPTION.match(line)) and phrases.says_only("file_caption", caption[1]):
        line = line[caption.end() :].strip(_DECORATION)
    return line.replace("\\_", "_").removeprefix("- ").rstrip("- ").removeprefix("--- ")


def paths_in(line: str) -> list[str]:
    return list(filter(None, map(_path_of, _MENTION.finditer(line[:LONGEST_LINE].replace("\\_", "_")))))


def _path_of(mention: re.Match[str]) -> str | None:
    path = (mention[mention.lastindex] if mention.lastindex else "").rstrip(".:")
    if not (is_path(path) and _is_known(path)) or (_PRODUCT.fullmatch(path) and not mention[1]):
        return None
    return None if mention[3] and _ends_a_longer_name(path, mention.string[: mention.start()][-40:]) else path


def _ends_a_longer_name(path: str, before: str) -> bool:
    """One with a space, or with a letter that is not ASCII. But Chinese puts no space before a name."""
    letter = before[-1:]
    return bool(_BEGUN_PATH.search(before)) or (
        letter.isalpha() and not (letter >= "\u2e80" and path[0].isalpha())
    )


def folders_beside(path: str, lines: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each folder that is named apart from a file, and whether the file is said to be in it.

    That is on the file's own line, or in a heading or an introduction right above it.
    """
    *_, above, last = "", "", *(line[:LONGEST_LINE] for line in lines if line.strip())
    is_a_heading = above.startswith(("#", "**")) or above.rstrip("*_ \r").endswith((":", "："))
    leads_to_it = path in last and (is_a_heading or phrases.says("in_folder", above))
    for line in (above, last) if leads_to_it else (last,):
        for folder in _folders_in(line):
            if folder.strip(".") and _PATH.fullmatch(folder) and f"/{folder}/" not in f"/{path}":
                yield folder, phrases.says("in_folder", line) or undecorated(line) == f"{folder}/"


def _folders_in(line: str) -> Iterator[str]:
    """A name that ends with `/`, or that has a word for "folder" beside it."""
    for mention in _FOLDER.finditer(line):
        name = mention["quoted"] or mention["bare"]
        words = [mention["before"] or "", mention["after"] or ""]
        if name.endswith("/") or (not is_path(name) and any(map(phrases.pattern("folder").match, words))):
            yield name.rstrip("/")
    yield from (named["name"] for named in phrases.pattern("named_folder").finditer(line))


def is_a_name_comment(line: str, path: str) -> bool:
    return bool(_COMMENT.fullmatch(line.rstrip())) and bool(
        label_in(line) or _name_in_comment(line) or undecorated(line) == path
    )


def depths_in_tree(drawing: str) -> dict[str, int]:
    """How far to the right each name stands in a drawn tree of folders, at the least."""
    branches = ((len(lead.rstrip("─- ")), name) for lead, name in _BRANCH.findall(drawing))
    return {name: depth for depth, name in sorted(branches, reverse=True)}


def is_path(text: str) -> bool:
    if not _PATH.fullmatch(text) or text[0] in "([" or text.count("(") != text.count(")"):
        return False
    name = _last_part(text)
    return bool(_WITH_EXTENSION.fullmatch(name) or _is_known(name) or (name and _FROM_A_ROOT.match(text)))


def agreed(paths: Iterable[str | None]) -> tuple[str, ...]:
    """The different files among them: `app.py` beside `src/app.py` is the same one."""
    kept: list[str] = []
    for path in sorted(dict.fromkeys(filter(None, paths)), key=len, reverse=True)[:8]:
        if not any(f"/{longer}".replace("\\", "/").endswith(f"/{path}") for longer in kept):
            kept.append(path)
    return tuple(kept)


def _commented(code: str, stated: str | None) -> list[str]:
    """The name on the first line, and any that show a further file in the same block."""
    lines = [line for line in code.split("\n") if line.strip()]
    if lines and _PREAMBLE.match(lines[0]):
        lines = lines[1:]
    first = _name_in_comment(lines[0]) if lines else None
    language = language_of_path(stated or "")
    if not (first or (language and language.is_program)):
        return []
    if first and first.endswith((".md", "ignore")):  # Their own lines look like such comments.
        return [first]
    further = (line for line in lines[1:] if not line.startswith(("# - ", "// - ")))
    return list(filter(None, [first, *map(_name_in_comment, further)]))


def _name_in_comment(line: str) -> str | None:
    if len(line) > LONGEST_LINE or line[0].isspace() or not _COMMENT.fullmatch(line.rstrip()):
        return None
    path = undecorated(line)
    path = _REMARK.split(path, maxsplit=1)[0]
    is_a_file = _is_known(path) or ("/" in path and _WITH_EXTENSION.fullmatch(_last_part(path)))
    return path if is_path(path) and is_a_file and not _PRODUCT.fullmatch(path) else None


def _last_part(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _is_known(path: str) -> bool:
    name = _last_part(path)
    stem, _, extension = name.rpartition(".")
    known = stem and (language_of_path(name) or _EXTENSIONS.fullmatch(extension))
    return bool(known or _WITHOUT_EXTENSION.fullmatch(name))


def _suits(path: str, block: Block) -> bool:
    """Not `os.path` above Python, and not `app.py` above the command that runs it."""
    language = language_named(block.language or "")
    if not (_is_known(path) or "/" in path or language.name not in LANGUAGES or language.kind == "text"):
        return False
    may_be_commands = block.language is None or language.kind == "shell" or language.name == "console"
    if not may_be_commands or block.text.startswith("#!"):
        return True
    command = rf"(?m)^(?:\$ )?(?:(?:\w[\w-]*+ )(?:[\w+-]++ ){{0,3}}|\./)(?:\./)?{re.escape(path)}(?!\S)"
    return block.text.count("\n") > 4 or not re.search(command, block.text)


def _is_another_language(path: str, block: Block) -> bool:
    """A template in `a.php` may be tagged as HTML, but Python is not what `data.json` holds."""
    tagged, named = LANGUAGES.get(block.language or ""), language_of_path(path)
    if tagged is None or tagged is named or tagged.kind == "text":
        return False
    if named is None:
        is_shell_like = ".env" in path or path.endswith((".zsh", ".fish", "rc"))
        return not is_shell_like if tagged.kind == "shell" else tagged.is_program and path.endswith(".csv")
    are_kin = tagged.name == named.also_reads or named.name == tagged.also_reads
    is_a_template = tagged.kind == "markup" and named.kind != "document" and named.name != "python"
    return not (are_kin or is_a_template)


def _uses(code: str, path: str) -> bool:
    """Code that imports, opens or tests a file is not that file."""
    name = _last_part(path)
    stem = re.escape(name.rpartition(".")[0] or name)
    if _TEST.search(code) and not re.search("test|spec|\\.cy\\.|\\.md", path.lower()):
        return True
    imported = rf"(?m)^(?:from [\w.]*?\b{stem} import|import {stem}(?: as \w++)?[ \r]*+$)"
    script = rf"|[\"'](?:\./|\.\./(?>(?:\.\./|src/|lib/)*)){stem}[\"']|[\"'/]{re.escape(name)}[\"']"
    return name != "package.json" and bool(re.search(imported + script, code))
