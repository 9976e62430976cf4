"""Phrases about data."""

PHRASES: dict[str, dict[str, str]] = {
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
    # The whole of a heading, or the label of the next turn, under which no further answer is expected.
    "after_answer": {
        "en": r"explanations?|reasoning|rationale|notes?|sources|references|human|user|question|q|input",
        "ko": r"설명|참고|근거|사용자|질문",
        "zh": r"解释|解釋|说明|說明|注意?|用[户戶]|问题",
        "ja": r"説明|解説|補足|ユーザー?|質問",
    },
    # One word of a key that wraps an answer, as in `final_answer`.
    "wrapper": {
        "en": r"answers?|data|final|input|items|json|list|output|properties|records|response|results?"
        r"|values?",
        "ko": r"답|답변|정답|결과|응답|출력|데이터|목록",
        "zh": r"答案|回答|结果|結果|输出|輸出|数据|列表",
        "ja": r"答え|解答|出力|データ|リスト|一覧",
    },
    # Part of a key under which stands something else than the answer.
    "not_an_answer": {
        "en": r"error|exception|warning|example|sample|refusal|schema|template",
        "ko": r"오류|에러|경고|예시|예제|샘플",
        "zh": r"错误|錯誤|异常|警告|示例|例子|样例|模板",
        "ja": r"エラー|例|サンプル",
        "de": r"fehler|warnung|beispiel|vorlage",
        "fr": r"erreur|avertissement|exemple",
        "es": r"advertencia|aviso|ejemplo|plantilla",
        "pt": r"erros?\b|exemplo",
        "it": r"esempi",
    },
}
