"""Phrases that any reply may hold."""

PHRASES: dict[str, dict[str, str]] = {
    "refusal": {
        "en": r"\b(?:can(?:not|['’]t)|could(?: not|n['’]t)|will not|won['’]t|unable to|not able to)\s+"
        r"(?:help|assist|comply|audit|review|analy[sz]e|do (?:that|this))\b",
        "ko": r"(?:도와 ?드릴|도울|(?:분석|검토|감사|지원|수행|처리)(?:할|해 ?드릴)) 수 (?:없|는 없)",
        "zh": r"(?:无法|無法|不能)(?:帮|幫|协助|協助|审|審|分析|完成|提供)",
        "ja": r"(?:お手伝い|支援|対応|分析|監査|レビュー)(?:は|すること[はが])?でき(?:ません|かねます)",
    },
}
