"""OLLAMA_HOST, read as Ollama's own command reads it."""

from __future__ import annotations

import ipaddress
from urllib.parse import urlsplit

from unfence.wire.faults import cleaned

_ANY_ADDRESS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def ollama_url(given: str) -> str:
    """Without a scheme the port is 11434; with one it is the scheme's own."""
    text = given.strip().strip("\"'")
    if text == "ollama.com":
        return "https://ollama.com"
    if ":" in text and _ip(text):
        text = f"[{text}]"
    has_scheme = "://" in text
    try:
        parts = urlsplit(text if has_scheme else f"http://{text}")
        port = parts.port if parts.port or has_scheme else 11434
    except ValueError:
        parts = None
    if parts is None or parts.scheme not in ("http", "https") or not text.isprintable() or " " in text:
        raise ValueError(f"{cleaned(given)!r} is not an address for Ollama; write HOST:PORT or a URL")
    host = _ANY_ADDRESS.get(parts.hostname or "", parts.hostname or "")
    login, at, _ = parts.netloc.rpartition("@")
    place = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    return f"{parts.scheme}://{login}{at}{place}{parts.path.rstrip('/')}"


def is_loopback(host: str) -> bool:
    address = _ip(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
