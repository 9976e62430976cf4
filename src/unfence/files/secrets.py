"""What is a file of secrets, and how the text of the user's files is kept out of a message."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from fnmatch import translate

from unfence.errors import Problem, ReplyError

WITHHELD = "[not shown]"

_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube"}
_NAMES = """
    .env .env[._-]* *.env .envrc .dev.vars *.tfstate *.tfstate.* *.tfvars *.tfvars.json
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa id_dsa id_ecdsa id_ed25519
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .dockercfg .s3cfg .boto
    .vault-token kubeconfig credentials *credentials.json credentials.y*ml credentials.toml credentials.csv
    secrets.json secrets.toml secrets.y*ml secrets.ini secrets.properties client_secret*.json
    service[-_]account*.json serviceaccount*.json *-adminsdk-*.json
"""
_NAME = "|".join(map(translate, _NAMES.split()))
# A key inside a program is a flaw to report, so only a file that is there to hold one counts.
_SECRET_TEXT = re.compile(
    r"""\s*+ (?: (?:-----BEGIN\ |Bag\ Attributes) .*? \n )? -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY  # A key file.
      | \s*+ \{ \s*+ " .*? (?<=") (?:private_key|client_secret|refresh_token) ": \s*+ "[^"\s]{5}  # JSON.
      | \s*+ \{ .*? "(?:auths|http-basic|github-oauth)": \s*+ \{ \s*+ "  # The logins of Docker and Composer.
      | (?>(?: (?:---|\#[^\n]*+)? \r?\n )*)  # Kubernetes.
        (?: kind:\ Secret\s | (?:apiVersion|kind): .*? (?: \nkind:\ Secret\s | \sclient-key-data: ) )
    """,
    re.DOTALL | re.VERBOSE,
)
_KEY = re.compile(r"""([\w.-]++)["']? *+[=:]""")


def is_secret(path: str, text: str | None = None) -> bool:
    """By its name or its folder; or by its text, if that is given."""
    *folders, name = path.lower().split("/")
    return (
        not _FOLDERS.isdisjoint(folders)
        or re.match(_NAME, name) is not None
        or _SECRET_TEXT.match((text or "").removeprefix("\ufeff")) is not None
    )


@dataclass(frozen=True, slots=True)
class FileProblem(Problem):
    quoted: tuple[str, ...] = field(default=(), repr=False)
    """Each line or name from the user's files, as it stands in the message."""


def quoting_only(error: ReplyError, known: str) -> ReplyError:
    """The error for a reader who may learn nothing new of the files: the model, or the log."""
    return _withholding(error, lambda piece: not all(step in known for step in piece.split(".")))


def without_secrets(error: ReplyError, files: Mapping[str, str | None]) -> ReplyError:
    """Of a file of secrets, an error may name the keys and nothing else."""
    secret = "\n".join(text for path, text in files.items() if text and is_secret(path, text))
    keys = set(_KEY.findall(secret))
    return _withholding(error, lambda piece: piece in secret and piece not in keys)


def _withholding(error: ReplyError, is_private: Callable[[str], bool]) -> ReplyError:
    def discreet(problem: Problem) -> Problem:
        quoted = problem.quoted if isinstance(problem, FileProblem) else ()
        bare = (re.sub(r"^line \d+: ", "", piece).strip() for piece in quoted)
        private = [piece for piece in bare if piece and is_private(piece)]
        if not private:
            return problem
        pieces = "|".join(map(re.escape, sorted(private, key=len, reverse=True)))
        return replace(problem, message=re.sub(rf"(?<!\w)(?:{pieces})(?!\w)", WITHHELD, problem.message))

    told = copy(error)
    told.problems = tuple(map(discreet, error.problems))
    return told
