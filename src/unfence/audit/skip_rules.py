"""The proof that a file needs no audit. A folder's name is none: `shop/vendor/` may be the team's own."""

from __future__ import annotations

import os
import re
from pathlib import Path

from pathspec import GitIgnoreSpec

from unfence.files.paths import is_closed_folder
from unfence.languages import without_literals

_NAMES = {
    "lock file": "*.lock *.lockb *-lock.json *-lock.yaml *.lock.json *.lock.hcl npm-shrinkwrap.json go.sum",
    "minified": "*.min.js *.min.mjs *.min.css *.js.map *.css.map",
    "picture": "*.svg *.eps *.ppm *.pgm *.xpm *.drawio *.excalidraw",
    "data": "*.csv *.tsv *.jsonl *.ndjson *.geojson *.topojson *.gpx *.kml *.log *.po *.pot *.srt *.vtt",
}
_SPECS = {reason: GitIgnoreSpec.from_lines(patterns.split()) for reason, patterns in _NAMES.items()}
_SCRIPT_IN_PICTURE = re.compile(r"<script|<\?php|\son[a-z]++\s*+=|javascript:", re.IGNORECASE)
_LEFT_BY_INSTALLERS = ("pyvenv.cfg", "conda-meta", ".cargo-checksum.json", "Manifest.lock")
_LEFT_IN_PACKAGE_FOLDER = ("modules.txt", "composer/installed.json", ".package-lock.json", ".modules.yaml")
_PACKAGE_FOLDER = re.compile(r"node_modules|bower_components|_?vendor(?:ed)?|third[_-]party")
_MANIFESTS = ("package.json", "bower.json", "composer.json", "Cargo.toml", "go.mod", "pyproject.toml")


def holds_others_code(folder: Path, top: Path) -> bool:
    """`folder` lies below `top`, the folder that was named."""
    marks = [
        *_LEFT_BY_INSTALLERS,
        *(_LEFT_IN_PACKAGE_FOLDER if _PACKAGE_FOLDER.fullmatch(folder.name) else ()),
    ]
    if any(map(_PACKAGE_FOLDER.fullmatch, folder.parent.relative_to(top).parts)):
        marks += _MANIFESTS
    return is_closed_folder(folder.name) or any(os.path.exists(folder / mark) for mark in marks)


def why_no_source_code(name: str, text: str) -> str | None:
    reason = next((reason for reason, spec in _SPECS.items() if spec.match_file(name.lower())), None)
    if text.startswith(("#!", "<?php")) or (reason == "picture" and _SCRIPT_IN_PICTURE.search(text)):
        return None
    return reason or ("minified" if name.endswith((".js", ".mjs", ".css")) and _is_minified(text) else None)


def _is_minified(text: str) -> bool:
    """Every line is dense with statements. One long string or list makes no line so."""
    code = without_literals(text, "javascript").replace('"', "").replace(" ", "")
    return code.count(";") >= 50 and all(len(line) > 500 for line in code.split() if re.search(r"\w", line))
