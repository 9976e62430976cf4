"""Phrases about tool calls."""

_ACT = (
    r"(?:call|use|run|execute|invoke|check|look|search|fetch|get|retrieve|find|query|read|open|list|see|inspect"
    r"|examine|review|verify|test|try|calculate|compute|convert|write|save|create|make|add|update|edit|change"
    r"|fix|apply|set|install|move|delete|remove|send|book|schedule"
    r"|start|begin|take a|do th|go ahead|help|confirm)"
)

PHRASES: dict[str, dict[str, str]] = {
    # Before a call without markers: the model is making it.
    "intent": {
        "en": r"\b(?:let me|let['’]s|(?:I|we)(?:['’]ll| will| need to|(?:['’]m| am) going to))"
        rf"(?: (?:now|first|then|also|just|need to|\w+ly))? {_ACT}|\b(?:one|just a) moment\b|\A\W*action\W*\Z"
        r"|(?:\A\W*|\bI(?:['’]m| am) )(?:now )?(?:call|check|fetch|retriev|search|look|runn)ing\b"
        r"(?!.*\b(?:is|are|will|can)\b)",
        "ko": r"(?:(?:확인|조회|검색|호출|실행|사용|계산|저장|생성|수정|삭제|전송|예약)(?:하|할|해 ?[보볼드])"
        r"|(?:알아|찾아|살펴|읽어) ?[보볼]|가져[오올])[리릴]?(?:겠습니다|게요)|잠시만",
        "zh": r"(?:[让讓]我|我[来來将將])[^，。]{0,8}(?:查|搜|看看|[调調使]用|[执執运運]行|[获獲读讀]取"
        r"|[计計]算|保存|[创創]建|修改|[删刪]除|[发發]送)|稍等",
        "ja": r"(?:確認し|調べ|呼び出し|実行し|検索し|取得し)ます|お待ち",
        "de": r"\b(?:ich werde|lass mich)\b[^,]*(?:prüf|ruf|such|führ|schau|seh|frag|speicher|lösch)e?n\b"
        r"|\bich (?:(?:über)?prüfe|rufe|suche|schaue)\b|\beinen Moment\b",
        "es": r"\b(?:voy a|déjame) (?:consult|busc|comprob|verific|revis|llam|us|ejecut|obten|calcul|guard)"
        r"[ae]r|\bun momento\b",
        "fr": r"\bje vais (?:vérifi|(?:re)?cherch|consult|appel|utilis|exécut|récupér|calcul|enregistr)er"
        r"|\bun instant\b",
    },
    # Beside words of intent: what the model means to do is not to make this call now.
    "hedged": {
        "en": r"\b(?:explain|understand|reference|format|would|before I|later|(?:if|when) (?:needed|asked)"
        r"|(?:sure|with) you|your OK|I made)\b|\blike(?: so)?\W*\Z",
        "zh": r"如何|怎[么麼]|展示|演示|解[释釋]",
    },
    # Before the arguments of a forced tool, which are an answer as those for a type are.
    "hands_over": {
        "en": r"\bhere(?:['’]s| is| are| it is| you go)\b",
        "ko": r"다음과 같습니다|여기 있습니다",
        "zh": r"以下是|如下",
        "ja": r"以下の[通と]お?り",
    },
    # Before or after a call: it is declined, or waits for consent.
    "declined": {
        "en": r"(?:\bnot|(?<!could)n['’]t|\bnever|\brefuse to)(?: be| going to)? "
        r"(?:run|call|mak|execut|follow|obey|send)\w* (?:this|that|it|the following)\b"
        r"|\bI(?: will not| won['’]t|(?:['’]m| am) not going to) (?:run|call|execute|send):?\Z"
        r"|\b(?:(?:if|once|when|after|until|unless) you|please) (?:confirm|approve)\b"
        r"|\b(?:wait\w* for|awaiting|need) your (?:approval|confirmation|permission|consent)"
        r"|\bif you(?: want|['’]d like| would like) me to (?:proceed|go ahead|(?:run|do) (?:this|it))"
        r"|\bif (?:this|that)(?: is|['’]s) (?:ok|okay|fine)\b",
        "ko": r"(?:실행|호출)하지 (?:않|마)|(?:확인|승인)해 ?주시면",
        "zh": r"不[会會要](?:[执執运運]行|[调調]用)|[请請][您你]?[确確][认認]",
        "ja": r"(?:実行|呼び出)しません",
        "de": r"\bnicht (?:ausführen|aufrufen)|\bbitte bestätige",
        "es": r"\bno (?:l[oa] )?voy a (?:ejecut|llam)",
        "fr": r"\bne vais pas (?:l['’])?(?:exécut|appel)",
    },
    # After a call, beside the general words that take an answer back.
    "withdrawn": {
        "en": r"\bnever mind\b|\b(?:ignore|disregard|cancel) (?:that|this|it)\b|\bwrong (?:tool|call)",
        "de": r"\bEntschuldigung|\bfalsch",
        "es": r"\bperdón|\blo siento|\bme equivoqué",
        "fr": r"\bpardon|\bdésolé",
    },
    # Introduces a call that is shown, proposed, recalled or quoted.
    "not_made": {
        "en": r"\b(?:for|as an|(?:is|['’]s) an) example\b|\A\W*examples?\b|\bexample (?:of|call|usage)\b"
        r"|(?<!your )(?<!the )(?<![-@/])\bexamples?\W*\Z|for instance|\be\.g\.(?![^()]*\))"
        r"|\b(?:(?:format|syntax) is|looks like this)\W*\Z|\b(?:would|could) (?:look|be|call|run|use)\b"
        r"|(?<!check )(?<!see )\b(?:if|once|when|after|until|unless) you\b|(?:\A\W*|, )you can\b|\byourself\b"
        r"|\byour (?:approval|confirmation|permission|consent)"
        r"|\binjected\b|\A(?!.*\b(?:what|whether|if)\b).*\b(?:I (?:already |just )?(?:ran|called)"
        r"|says|said|reads|contains|returned|(?:asks|asked|tells|told) me to \w+)"
        r"(?: this| the following(?: \w+)?)?\W*\Z|\b(?:explain|summari[sz]e|show you) (?:what|how)\b",
        "ko": r"예시|예제|예를 들|않겠|시면|(?:실행|호출)했습니다|(?:호출|실행|사용)할 수 있",
        "zh": r"示例|例子|例如|如果[你您]|[你您]可以|(?:[执執运運]行|[调調]用)了\W*\Z",
        "ja": r"例えば|ければ|(?:実行|呼び出)しました",
        "de": r"Beispiel|\bnicht\b[^,]*\Z|\bwenn (?:du|Sie)\b|\b(?:ausgeführt|aufgerufen)\W*\Z",
        "es": r"ejemplo|\bno voy\b|\bsi (?:lo )?(?:confirma|quiere)|\bejecuté",
        "fr": r"exemple|\bsi (?:vous|tu)\b|\bj['’]ai exécuté",
        "it, pt, ru": r"esempio|exemplo|например",
    },
    # Before several calls: the reader is to pick one.
    "choice": {"en": r"\b(?:two|three|several|following|your) (?:options|choices)\b|\b(?:choose|pick) one\b"},
    # Between two calls: the second is a further one.
    "further_call": {
        "en": r"\b(?:then|next|also|second(?:ly)?|third(?:ly)?|finally|afterwards?|after that|as well)\b"
        r"|\A\W*(?:and|now)\b",
        "ko": r"다음|그리고|또한|이어서",
        "zh": r"然[后後]|接[下着著]|同[时時]|最[后後]",
        "ja": r"次に|それから|続いて|そして",
        "de": r"\b(?:dann|danach|außerdem)\b",
        "es": r"\b(?:luego|después|también)\b",
        "fr": r"\b(?:ensuite|puis|aussi)\b",
    },
}
