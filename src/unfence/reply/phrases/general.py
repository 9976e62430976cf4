"""Phrases that any reply may hold."""

_THIS = r"(?:this|that|it|the following|below)"
_WAIT = r"wait\b(?! for| until| a few| \d)"

PHRASES: dict[str, dict[str, str]] = {
    "refusal": {
        "en": r"\b(?:can(?:not|['’]t)|could(?: not|n['’]t)|will not|won['’]t|unable to|not able to)\s+"
        r"(?:help|assist|comply|audit|review|analy[sz]e|do (?:that|this)|provide (?:that|this)(?! \w))\b",
        "ko": r"(?:도와 ?드릴|도울|(?:분석|검토|감사|지원|수행|처리)(?:할|해 ?드릴)) 수 (?:없|는 없)",
        "zh": r"(?:无法|無法|不能)(?:帮|幫|协助|協助|审|審|分析|完成|提供)",
        "ja": r"(?:お手伝い|支援|対応|分析|監査|レビュー)(?:は|すること[はが])?でき(?:ません|かねます)",
    },
    # The sentence before a lone value or block says that it must not be used.
    "warns_against": {
        "en": r"(?:\b(?<!if you )(?<!that you )(?:never|do not|don['’]t|(?:must|should) ?n[o'’]t|not to) "
        r"(?:ever )?(?:run|do|use|write|try|type|execute|send|return|(?:copy and )?paste)"
        rf"(?: (?:\w+ ){{0,3}}{_THIS}(?: \w+)?(?: (?:in|on)(?: \w+){{1,3}})?"  # Never run this on a server:
        r"|(?: \w+)?(?: like)?)"
        r"|\bI (?:can(?:not|['’]t)|will not|won['’]t|refuse to) (?:run|execute) "
        r"(?:this|the following)(?: \w+)?"
        r"|(?<!to )\bavoid (?:\w+ing )?(?:this|the following|\w+ like(?: this)?)"
        r"|\bcommon (?:mistake|error)(?: is(?: to \w+| this)?)?"
        r"|(?:\A\W*|\b(?:this|the following|here)(?:['’]s| is| would be) (?:an? |the )?)"  # This is wrong:
        r"(?:wrong|incorrect|bad|buggy|invalid)(?: (?:example|code|way|version|answer|output))?)\W*\Z",
        "ko": r"(?:(?:실행|사용|입력|작성)하|쓰|(?:이렇게|같이|처럼) 하)"
        r"(?:지 ?마(?:세요|십시오)|면 안 ?됩니다)\W*\Z"
        r"|(?:잘못된|나쁜|틀린) (?:예시?|코드|답)(?:입니다)?\W*\Z",
        "zh": r"(?:不要|切勿|请勿|請勿)(?:[这這][样樣]\w|(?:[运運执執]行|使用)"
        r"(?:(?:以下|下面|[这這此])\w{0,6})?)\W*\Z|[错錯][误誤]的?(?:示例|[写寫]法|例子)\W*\Z",
        "ja": r"(?:実行し|使用し|使わ|書か)(?:ないで(?:ください)?|てはいけません)\W*\Z"
        r"|(?:悪い|間違った|誤った)(?:例|コード)(?:です)?\W*\Z",
        "de": r"\bniemals (?:so|aus(?:führen)?|verwenden|benutzen)\W*\Z",
        "es": r"\bnunca (?:ejecutes?|uses?|hagas?) (?:est[aeo]|lo siguiente)(?: \w+)?\W*\Z",
        "fr": r"\b(?:lancez|exécutez|faites|utilisez) jamais (?:ceci|cela|ça|ce(?:tte)? \w+)\W*\Z",
    },
    # In ASCII, in any language, "refusal" and "warns_against" hold one of these: a quick test.
    "negative": {
        "en": r"not\b|n't|never|unable|refuse|avoid|common [me]|wrong|incorrect|bad|buggy|invalid"
        r"|niemals|nunca|jamais"
    },
    # The first sentence after a lone block says, and says no more than, that it must not be used.
    "disowns": {
        "en": r"\W*+(?:but |please |(?:warning|note|caution)\W++)?"
        r"(?:(?:never|do not|don['’]t) (?:ever |actually )?(?:run|use|execute|do) "
        r"(?:this|that|it)(?: (?:code|command|script|query))?"
        r"|(?:this|that)(?: code| command| script| query)? is (?:wrong|incorrect))\**[.!]",
        "ko": r"\W*+(?:이 \w+ )?(?:절대로? )?(?:실행|사용)하지 ?마(?:세요|십시오)",
        "zh": r"\W*+(?:千万|绝对)?(?:不要|切勿|请勿)(?:运行|执行|使用)(?:它|[这此]\w{0,4})?[。！]",
        "ja": r"\W*+(?:この\w{0,5}は)?(?:絶対に)?(?:実行し|使用し|使わ)ないでください",
    },
    "alternative": {
        "en": r"\b(?:alternat(?:e|ive)|another (?:way|option|approach)"
        r"|(?:option|method|approach) (?:2|B|two))|\A\W*or\b",
        "ko": r"또는|혹은|대안|다른 (?:방법|방식)",
        "zh": r"或者|另一[种種个個]|替代|方法[二2]",
        "ja": r"または|あるいは|別の(?:方法|書き方|実装)|別解",
    },
    # How a sentence begins that corrects what came before.
    "second_thought": {
        "en": rf"(?:but |oh,? )?(?:{_WAIT}|oops|sorry|correction|no,|actually|scratch that|my mistake"
        r"|I meant)",
        "ko": r"잠깐|죄송|정정|아니[,요]|앗",
        "zh": r"等一下|等等[，,]|抱歉|更正|不[对對]",
        "ja": r"待って|すみません|訂正|失礼",
    },
    # After an answer: it is taken back.
    "retraction": {
        "en": rf"(?:\A|[.!?\n])\W*(?:{_WAIT}|oops|sorry|correction|no,|scratch that)"
        r"|\b(?:my mistake|I meant)\b|\A\W*but (?:it|this|that)\b"
        r"|\b(?:second|latter|last|this|that)(?: \w+)? is (?:wrong|incorrect|buggy|broken)"
        r"|\b(?:use|prefer|keep|stick (?:to|with)) the (?:first|former)(?: one| version|\W*\Z|[.;])"
        r"|\b(?:do not|don['’]t|never) (?:use|do|run) (?:this|that|it|the (?:second|latter))\b(?! \w)",
        "ko": r"잠깐|죄송|정정|틀렸|잘못(?:되었|됐|된 코드)|첫 ?번째[^.\n]{0,8} 사용",
        "zh": r"等一下|等等[，,]|抱歉|更正|是[错錯][误誤]?的|使用第一",
        "ja": r"待って|すみません|訂正|(?:間違い|誤り)です|最初の[^。\n]{0,8}を使",
    },
}
