"""Phrases about tool calls."""

PHRASES: dict[str, dict[str, str]] = {
    # Before a tool call: it is shown, and not made.
    "shown": {
        "en": r"(?<!your )(?<![-@/])\bexamples?\b(?!\.\w)|for instance|\be\.g\.(?![^()]*\))"
        r"|would (?:look|be) like|\b(?:format|syntax) is\W*\Z",
        "ko": r"예시|예제|예를 들",
        "zh": r"示例|例如",
        "ja": r"例えば",
        "de": r"Beispiel",
        "es": r"ejemplo",
        "fr": r"exemple",
    },
}
