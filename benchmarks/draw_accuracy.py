"""Draws the README's picture from the output of accuracy.py.

python benchmarks/draw_accuracy.py docs/figures/accuracy.json > docs/figures/accuracy.svg
"""

import json
import sys
from html import escape
from pathlib import Path

SETS = {
    "json-replies": "JSON replies, a random sample",
    "json-malformed": "Malformed JSON replies",
    "nested-replies": "Nested JSON replies",
    "python-replies": "Python replies",
}
OUTCOMES = {
    "right": ("Right", "#3d7fb8"),
    "refused": ("Refused", "#d5d9e0"),
    "wrong": ("Silently wrong", "#d1452e"),
}
WIDTH, LEFT, BAR, ROW = 760, 120, 450, 22


def text(x, y, words, attributes=""):
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'


def legend():
    for place, (label, colour) in enumerate(OUTCOMES.values()):
        yield f'<rect x="{LEFT + 100 * place}" y="14" width="12" height="12" fill="{colour}"/>'
        yield text(LEFT + 100 * place + 17, 25, label)


def bar(y, parser, counts):
    total, x = sum(counts.values()), LEFT
    weight = 'font-weight="bold"' * (parser == "unfence")
    yield text(LEFT - 8, y + 13, parser, f'text-anchor="end" {weight}')
    for outcome, (_, colour) in OUTCOMES.items():
        width = BAR * counts.get(outcome, 0) / total
        yield f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{ROW - 5}" fill="{colour}"/>'
        x += width
    yield text(
        LEFT + BAR + 8, y + 13, f"{counts['right'] / total:.1%} right, {counts.get('wrong', 0)} wrong", weight
    )


def picture(figures):
    parts, y = [*legend()], 34
    for name, title in SETS.items():
        rows = sum(figures[name]["unfence"].values())
        parts.append(text(LEFT, y + 22, f"{title} ({rows:,})", 'font-size="14" fill="#1b2230"'))
        y += 30
        for parser, counts in figures[name].items():
            parts += bar(y, parser, counts)
            y += ROW
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 12}" width="{WIDTH}"'
            ' font-family="sans-serif" font-size="13" fill="#39404e">',
            "<title>Right, refused and silently wrong answers on real model replies</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>",
        ]
    )


if __name__ == "__main__":
    print(picture(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))))
