"""Phrases about data."""

PHRASES: dict[str, dict[str, str]] = {
    # In a comment or bare words among the items of a list.
    "items_left_out": {
        "en": r"\b(?:etc|and so on|omitted|elided|truncated|brevity|rest of the|\d+ (?:more|others)"
        r"|and (?:many )?(?:more|others)\Z|only the first|first \d+ (?:of|rows)|continued in|shall I continue"
        r"|(?:add|insert) more|(?:more|other|remaining|additional|further) \w+s\W*(?:here|follow|\Z))\b",
        "ko": r"생략|나머지|등등|\d+ ?개 더",
        "zh": r"省略|其余|其餘|等等|以此类推",
        "ja": r"省略|以下同様|残りの",
    },
    # In the sentence before a list of points, which make it the answer.
    "offer": {
        "en": r"\b(?:(?:here|below) (?:is|are)|here['’]s|the following are)\b(?! an? (?:example|sample))",
        "ko": r"다음과 같(?:습니다|아요|다)|\A다음은|아래와 같(?:습니다|아요|다)",
        "zh": r"以下是|下面是|如下",
        "ja": r"(?:以下|次)の(?:通り|とおり)|以下[がは]",
    },
    # Beside points, a table or sections, which may then be excuses, questions or a sample.
    "failure": {
        "en": r"\b(?:I|we)(?: am|['’]m| was| are)? (?:can(?:not|['’]t)|could(?: not|n['’]t)|unable|not able"
        r"|sorry|apologi[sz]e|(?:did|do)(?: not|n['’]t) (?:find|have|see)|found no|need)\b"
        r"|\b(?:why (?:it|this|that) (?:failed|is not possible)|with your request|steps I took|before I"
        r"|please (?:send|provide|share|paste|clarify)|clarifying|possible (?:reasons|explanations)"
        r"|(?:nothing|no (?!other)\w+) (?:was|were) found)\b",
        "ko": r"수 없|못했|죄송",
        "zh": r"无法|無法|抱歉|找不到",
        "ja": r"できません|申し訳|見つかりません",
    },
    # The whole of a cell that holds no value.
    "nothing": {
        "en": r"n/a|none(?: found)?|not (?:available|found|mentioned)|no [\w ]+ (?:found|mentioned)",
        "ko": r"(?:해당 ?)?없음",
        "zh": r"[无無]|[暂暫][无無]",
        "ja": r"(?:該当)?なし",
    },
    # The start of what follows a value.
    "takes_back": {
        "en": r"(?:but )?(?:wait[,.!]|oops\b|correction:|I meant\b)|(?:(?:no|sorry|actually)\W++){0,3}"
        r"(?:(?:that|this) (?:is|was) (?:wrong|incorrect|not right)|that['’]s (?:wrong|incorrect|not right)"
        r"|(?:scratch|ignore|disregard) (?:that|this|the above)(?! \w))",
        "ko": r"잠깐|정정|아니요?\W++.{0,20}(?:틀렸|잘못)",
        "zh": r"不[对對]|等等[，,]|更正",
        "ja": r"訂正|(?:いや|いいえ)\W++.{0,20}(?:間違|違い)",
    },
    # The whole of the first cell of a row that is no record.
    "total": {
        "en": r"(?:grand |sub-?)?totals?(?: \(.*\)| (?:items|amount|cost|price|due))?|sum|average",
        "ko": r"합계|총계|소계|평균",
        "zh": r"[合总總小][计計]|平均",
        "ja": r"[合総小]計",
        "de": r"(?:gesamt|zwischen)?summe|gesamt|durchschnitt",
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
