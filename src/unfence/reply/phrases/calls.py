"""Phrases about tool calls."""

_ACT = (
    r"(?:call|use|run|execute|invoke|check|look|search|fetch|get|retrieve|find|query|read|open|list|see|inspect"
    r"|examine|review|verify|test|try|calculate|compute|convert|write|save|create|make|add|update|edit|change"
    r"|fix|apply|set|install|move|delete|remove|send|book|schedule|start|begin|take a|do th|go ahead|help)"
)

PHRASES: dict[str, dict[str, str]] = {
    # Before a call without markers: the model is making it.
    "intent": {
        "en": r"\b(?:let me|let['’]s|(?:I|we)(?:['’]ll| will| need to|(?:['’]m| am) going to))"
        rf"(?: (?:now|first|then|also|just|need to|\w+ly))? {_ACT}|\b(?:one|just a) moment\b|\A\W*action\W*\Z"
        r"|(?:\A\W*|\bI(?:['’]m| am) )(?:now )?(?:call|check|fetch|retriev|search|look|runn)ing\b",
        "ko": r"겠습니다|[할볼]게요|잠시만",
        "zh": r"让我|讓我|我[来來将將]|稍等",
        "ja": r"(?:確認し|調べ|呼び出し|実行し|検索し|取得し)ます|お待ち",
        "de": r"\bich werde\b|\blass mich\b|\beinen Moment\b",
        "es": r"\bvoy a\b|\bdéjame\b|\bun momento\b",
        "fr": r"\bje vais\b|\bun instant\b",
    },
    # Before the arguments of a forced tool, which are an answer as those for a type are.
    "hands_over": {
        "en": r"\bhere(?:['’]s| is| are| it is| you go)\b",
        "ko": r"다음과 같습니다|여기 있습니다",
        "zh": r"以下是|如下",
        "ja": r"以下の[通と]お?り",
    },
    # Before or after a call.
    "declined": {
        "en": r"(?:\bnot|n['’]t|\bnever|\brefuse to)(?: be| going to)? (?:run|call|mak|execut|follow|obey)\w*"
        r" (?:this|that|it|the following)\b",
        "ko": r"(?:실행|호출)하지 (?:않|마)",
        "zh": r"不[会會要](?:[执執运運]行|[调調]用)",
        "ja": r"(?:実行|呼び出)しません",
    },
    # Introduces a call that is shown, proposed or recalled.
    "not_made": {
        "en": r"(?<!your )(?<![-@/])\bexamples?\b(?!\.\w)|for instance|\be\.g\.(?![^()]*\))"
        r"|\b(?:format|syntax) is\W*\Z|\b(?:would|could) (?:look|be|call|run|use)\b"
        r"|\b(?:if|once|when|after|until|unless) you\b|\byour (?:approval|confirmation|permission|consent)"
        r"|\bI (?:ran|called)\W*\Z",
        "ko": r"예시|예제|예를 들|않겠|시면",
        "zh": r"示例|例如|如果[你您]",
        "ja": r"例えば|ければ",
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
