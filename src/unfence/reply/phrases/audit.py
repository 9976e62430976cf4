"""What a model says of audited code in words."""

_FLAWS = (
    r"(?:(?:obvious|real|apparent|known|exploitable|security(?:-related)?) )*"
    r"(?:flaws?|issues?|vulnerabilit(?:y|ies)|problems?|findings?|risks?|concerns?)"
)

PHRASES = {
    # A whole sentence, with no "other" and no "but".
    "no_flaw": {
        "en": r"(?:(?:so|overall|therefore),? )?"
        r"(?:(?:(?:i|we) (?:have )?(?:found|find|see)|there (?:is|are)"
        r"|(?:it|th(?:e|is) \w+) (?:has|contains)) )?"
        r"(?:no|(?:i|we) (?:can ?not|can['’]t|(?:do|did|could) ?n[o'’]t) (?:find|see|identify) any)"
        rf" {_FLAWS}(?: (?:was|were))?(?: (?:found|detected|identified|to report))?"
        r"(?: here| in (?:it|th(?:e|is) (?:provided |given )?\w+))?"
        r"|th(?:e|is) (?:code|file) (?:is|looks) (?:safe|secure|clean|fine)",
        "ko": r"(?:이 ?코드에(?:서)?는? )?(?:보안 ?)?(?:취약점|문제|결함)[이가은는] "
        r"(?:없습니다|발견되지 않았습니다)",
        "zh": r"(?:未|没有|沒有)(?:发现|發現)(?:任何)?(?:安全)?(?:漏洞|问题|問題)",
        "ja": r"(?:脆弱性|問題)は(?:ありません|見つかりません)(?:でした)?",
    },
    "offers_audit": {
        "en": r"(?:sure|ok(?:ay)?|certainly)|here(?: is| are|['’]s) (?:the|my)"
        r"(?: (?:json|security|audit|answer|results?|report|output|findings))+(?: (?:in|as) json)?",
    },
}
