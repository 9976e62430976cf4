"""What a reply's words are taken to mean, by purpose and by human language.

Words may let an answer through, or be a further reason to refuse. They are never all that stands between a
reply and a wrong value, so the tests also run with this table empty. Each entry is a regular expression, and
case does not count.
"""

from __future__ import annotations

import re
from functools import cache

PHRASES: dict[str, dict[str, str]] = {
    "refusal": {
        "en": r"\b(?:can(?:not|['’]t)|could(?: not|n['’]t)|will not|won['’]t|unable to|not able to)\s+"
        r"(?:help|assist|comply|audit|review|analy[sz]e|do (?:that|this))\b",
        "ko": r"(?:도와 ?드릴|도울|(?:분석|검토|감사|지원|수행|처리)(?:할|해 ?드릴)) 수 (?:없|는 없)",
        "zh": r"(?:无法|無法|不能)(?:帮|幫|协助|協助|审|審|分析|完成|提供)",
        "ja": r"(?:お手伝い|支援|対応|分析|監査|レビュー)(?:は|すること[はが])?でき(?:ません|かねます)",
    },
    # In a comment or bare words among the items of a list.
    "items_left_out": {
        "en": r"\b(?:etc|and so on|omitted|elided|truncated|brevity|rest of the|\d+ (?:more|others)"
        r"|(?:add|insert) more|(?:more|other|remaining|additional|further) \w+s\W*(?:here|follow|\Z))\b",
        "ko": r"생략|나머지|등등|\d+ ?개 더",
        "zh": r"省略|其余|其餘|等等|以此类推",
        "ja": r"省略|以下同様|残りの",
    },
    # The whole name of a tag or a label that introduces the answer.
    "answer_label": {
        "en": r"(?:final[ _-]?)?(?:answer|output|response|result|solution|json|tool_calls?|function_calls?)",
        "ko": r"정?답|답변|결과|출력",
        "zh": r"答案|回答|结果|結果|输出|輸出",
        "ja": r"答え|解答|出力",
    },
}


def pattern(purpose: str) -> re.Pattern[str]:
    """Matches the phrases of a purpose in every language. Call it at each use, since it follows the table."""
    return _compiled(tuple(PHRASES[purpose].values()))


def says(purpose: str, text: str) -> bool:
    return bool(pattern(purpose).search(text))


@cache
def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(phrases) or "(?!)", re.IGNORECASE)
