"""Replies made to find slow or crashing paths: for each, a beginning and a unit to repeat."""

SHAPES = {
    "backticks": ("", "`"),
    "fence lines": ("", "```\n"),
    "fences on one line": ("", "``` "),
    "openers": ("", "```python\n"),
    "tildes": ("", "~~~ a\n"),
    "glued fences": ("```\n", "x = 1```\n"),
    "fences in open strings": ("```python\n", '"""\n```\n/*\n```c\n'),
    "code tags": ("", "<code>"),
    "closed code tags": ("", "<code>f(1)</code>\n"),
    "long margin": ("", "> "),
    "long info": ("```", "a=b "),
    "blocks": ("", "```\nf(#)\n```\n"),
    "definitions": ("", "```\ndef f#(a):\n    return a\n```\n"),
    "redefinitions": ("", "```\nfunction f(a) { return # }\n```\n"),
    "examples": ("```\ndef f(a): return a\n```\n", "```\nx# = f(1)\n```\n```\ng(y#)\n```\n"),
    "removed lines": ("```\ndef f(a): return a\n```\n+a\n", "-a\n"),
    "imports": ("```\ndef f(a): return a\n```\n```\ndef g(a): return a\n", "const {a, \nfrom a import (\n"),
    "corrections under another tag": (
        "```\ndef f(a): return a\n```\n",
        "Oops:\n```text\ndef f(a): return #\n```\n",
    ),
    "mis-tagged blocks": ("", "```ruby\ndef f#(): pass\n```\n"),
    "prose lines": ("", "This is one more line of prose.\n"),
    "prose and code in turn": ("", "Then do this:\nx = #\n"),
    "one long line": ("", "word "),
    "one long word": ("", "A"),
    "names and commas": ("select ", "a,"),
    "blank lines": ("x = 1", "\n"),
    "spaces": ("x = 1", " "),
    "statements": ("", "SELECT # FROM t;\n"),
    "keys": ("", "k#: 1\n"),
    "open brackets": ("x = ", "("),
    "open lists": ("", "["),
    "open blocks": ("function f() ", "{a:"),
    "comprehensions": ("[", "a for "),
    "operators": ("x = 1", "+-1"),
    "quotes": ("x = ", "'\\"),
    "curly quotes": ("x = ", "“"),
    "curly strings": ("x = ", "‘a’，"),
    "comment openers": ("x = 1;", "/*"),
    "comments": ("x = 1\n", "# ...\nf()\n"),
    "heredocs": ("cat ", "<<a "),
    "angle brackets": ("x = ", "<a"),
    "slashes": ("x = ", "(/["),
    "nul": ("x = ", "\0"),
    "surrogates": ("x = '", "\ud800"),
}
LANGUAGES = ("python", "javascript", "cpp", "bash", "sql", "json", "yaml", "toml")


def hostile_reply(shape, size):
    """About `size` characters. A `#` in the unit, unless it begins a comment, becomes a running number."""
    beginning, unit = SHAPES[shape]
    count = size // len(unit)
    if "#" not in unit[1:]:
        return beginning + unit * count
    return beginning + "".join(
        unit.replace("#", f"{number:06}".replace("0", "1", 1)) for number in range(count)
    )
