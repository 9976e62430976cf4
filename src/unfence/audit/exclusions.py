"""The files that are never sent to the model, unless they are named."""

from __future__ import annotations

import re

from pathspec import GitIgnoreSpec

_PATTERNS = {
    "secrets": """
        .env .env[._-]* *.env .envrc *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore
        *.kdbx *.tfstate *.tfstate.* *.tfvars
        id_rsa id_dsa id_ecdsa id_ed25519 .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials
        credentials.json secrets.json secrets.toml secrets.yaml secrets.yml
        .ssh/ .aws/ .gnupg/
    """,
    "vendored": """
        node_modules/ bower_components/ vendor/ vendored/ _vendor/ third_party/ third-party/ site-packages/
        .venv/ venv/ .yarn/ pods/ .git/
    """,
    "lock file": "*.lock *.lockb *-lock.json *-lock.yaml *.lock.json *.lock.hcl npm-shrinkwrap.json go.sum",
    "minified": "*.min.js *.min.mjs *.min.css *-min.js *.bundle.js *.js.map *.css.map",
}
_SPECS = {reason: GitIgnoreSpec.from_lines(patterns.split()) for reason, patterns in _PATTERNS.items()}
# A key inside a program is a flaw to report, so only a file that is a key, or a cloud's JSON for one, counts.
_BEFORE_A_KEY = r'\{[^{}]*?"private_key":\s*+"|(?:-----BEGIN |Bag Attributes).*?\n'
_KEY_FILE = re.compile(rf"\s*+(?:{_BEFORE_A_KEY})?-----BEGIN [A-Z ]*PRIVATE KEY", re.DOTALL)
_LONGEST_USUAL_LINE = 500


def why_left_out_by_name(path: str) -> str | None:
    """`path` starts below the folder that was named."""
    return next((reason for reason, spec in _SPECS.items() if spec.match_file(path.lower())), None)


def why_left_out_by_text(name: str, text: str) -> str | None:
    if _KEY_FILE.match(text):
        return "secrets"
    is_dense = len(text) > 10 * _LONGEST_USUAL_LINE and len(text) > _LONGEST_USUAL_LINE * (
        text.count("\n") + 1
    )
    return "minified" if is_dense and name.endswith((".js", ".mjs", ".css")) else None
