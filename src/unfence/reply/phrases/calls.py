"""Phrases about tool calls."""

PHRASES: dict[str, dict[str, str]] = {
    # Before a call without markers: the model is making it.
    "intent": {
        "en": r"\b(?:let me|let['’]s|(?:I|we)(?:['’]ll| will| shall| need to|(?:['’]m| am) (?:going to|now))"
        r"|I(?:['’]m| am) \w+ing|(?:one|just a) moment)\b"
        r"|\A\W*(?:now )?(?:calling|checking|fetching|searching|looking up)\b",
        "ko": r"겠습니다|[할볼]게요|잠시만",
        "zh": r"让我|讓我|我[来來将將]|稍等",
        "ja": r"(?:確認し|調べ|呼び出し|実行し|検索し|取得し)ます|お待ち",
        "de": r"\bich werde\b|\blass mich\b|\beinen Moment\b",
        "es": r"\bvoy a\b|\bdéjame\b|\bun momento\b",
        "fr": r"\bje vais\b|\bun instant\b",
    },
    # Before any call: it is shown, proposed, recalled or declined.
    "not_made": {
        "en": r"(?<!your )(?<![-@/])\bexamples?\b(?!\.\w)|for instance|\be\.g\.(?![^()]*\))"
        r"|\b(?:format|syntax) is\W*\Z|\b(?:would|could) (?:look|be|call|run|use)\b"
        r"|\b(?:if|once|when|after|until|unless) you\b|\byour (?:approval|confirmation|permission|consent)"
        r"|\b(?:I|we)(?:['’](?:ll|m)| will| am| shall| must| do| did)? (?:not|never|won['’]t|refuse|ran)\b"
        r"|\b(?:me|['’]?ll|will|to) (?:not|know|wait|avoid|skip|ignore|quote|explain|demonstrate|illustrate"
        r"|show (?:you )?(?:how|what))\b|\A\W*(?:earlier|previously)\b",
        "ko": r"예시|예제|예를 들|않겠|시면",
        "zh": r"示例|例如|如果[你您]|不[会會]",
        "ja": r"例えば|ません|ければ",
        "de": r"Beispiel|\bnicht\b|\bwenn (?:du|Sie)\b",
        "es": r"ejemplo|\bno voy\b|\bsi (?:lo )?(?:confirma|quiere)",
        "fr": r"exemple|\bsi (?:vous|tu)\b",
    },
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
