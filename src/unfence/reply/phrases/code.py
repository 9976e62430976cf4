"""Phrases about blocks of code."""

_CODE = (
    r"(?:code|methods?|functions?|class(?:es)?|imports?|implementation|logic|file|script|program|module"
    r"|fields"
    r"|routes|tests|cases|handlers|properties|columns|config(?:uration)?|contract|component|query|body"
    r"|page|content|styles)"
)
_SOME_CODE = (
    r"(?:(?:the )?rest of|(?:the |all |your )?(?:remaining|other|existing|previous|original|more))"
    rf" (?:\w+ ){{0,3}}{_CODE}"
)
_SAME = (
    r"(?:(?:remains?|stays?|is|are) )?"
    r"(?:unchanged|(?:the )?same(?: as (?:before|above))?|as (?:before|above|is|it was)|omitted)"
)
_VERSION = (
    r"(?:version|implementation|approach|solution|way|method|variant|option|function|code|script|program)"
)
_UP_TO_A_COLON = r"(?:[^.\n]|\.\w){0,40}:\W*\Z"

PHRASES: dict[str, dict[str, str]] = {
    # From here to "overload": the sentence that leads to a block of code.
    "correction": {
        "en": r"\b(?:correct(?:ed|ion)|(?<!\ba )fixed(?!-)|revised|sorry|oops|my mistake|I meant|apolog\w+"
        r"|(?:the|a) fix|this fixes|to fix(?! an? )|let me (?:fix|correct)"
        rf"|correct (?:\w+ )?(?:{_VERSION}|query|command|statement|one))\b|\bshould be\W*\Z"
        r"|\bsecond thought|\A\W*after\W*\Z",
        "ko": r"수정(?:된|한|본|하면|했|합니다)|고친|고쳤|정정|죄송|올바른",
        "zh": r"修正|更正|修复|修復|改正|抱歉|正确的|正確的|修改[后後]",
        "ja": r"修正|訂正|すみません|申し訳|正しくは|正しい",
    },
    "substitute": {
        "en": r"\b(?:change|replace|rewrite) (?:it|this|that)(?: line)? (?:to|with|by|as)\W*\Z",
        "ko": r"바꾸[세면]",
        "zh": r"(?:改|替换)[为成]\W*\Z",
        "ja": r"置き換え",
    },
    # Another version of a function: less than a correction or an alternative, and never enough for a script.
    "new_version": {
        "en": r"\b(?:(?:can|could|may|might) also|(?:you|we) (?:can|could) \w|you (?:may|might) want"
        r"|consider \w+ing"
        r"|(?:can|could) be (?:\w+ly )?(?:made|done|written|implemented|modified|achieved|solved|extended)"
        r"|to (?:handle|ensure|address|prevent|make (?:it|the|this))"
        r"|(?:solution|version|implementation) [2-9]"
        r"|with (?:\w+ )?(?:comments|a docstring|type hints|validation|error handling)|same \w+ (?:in|as|but)"
        r"|using [^:]{1,40}\W*\Z|(?:an? |more )efficient|(?:a|for|while) loop|comprehension"
        r"|if you(?:['’]d| would| really| also| do not| don['’]t)? (?:want|need|prefer|like|wish|meant?)"
        r"|more (?:\w+[ -])?(?:efficient|concise|robust|readable|pythonic|compact|elegant|general|advanced)"
        r"|optimi[sz]|improv|better|faster|simpler|simplif|shorter|cleaner|safer|enhanced|refactor|rewritten"
        r"|updated|modified|iterati(?:ve|on)|recursi(?:ve|on)|memoi[sz]|dynamic programming|one-liner"
        r"|built-in"
        rf"|(?:another|final|complete|full|whole|second|different|new|equivalent) (?:\w+ )?{_VERSION}"
        rf"|(?:a|same) (?:\S+ ){{0,2}}{_VERSION} (?:of \S+ (?:\w+ )?)?(?:that|which|using|with|without)"
        r"|also (?:provides|has|offers)|(?:it|everything) (?:all )?together|(?:do|use|try) this\b"
        r"|(?:change|replace|update|modify)\b.*\b(?:to|with|by|this|follows)\W*\Z)",
        "ko": r"개선|최적화|효율적|더 (?:빠른|간단|간결|나은)|수도 있|반복문|재귀|(?:전체|최종) 코드",
        "zh": r"改[进進]|[优優]化|更(?:高效|快|好|简洁|簡潔)|也可以|迭代|递归|遞迴|完整的?(?:代码|程式)",
        "ja": r"改善|改良|最適化|効率的|より(?:速|簡潔|良)|こともでき|反復|再帰|(?:完全な|最終的な)コード",
    },
    "optional": {
        "en": r"\b(?:(?:can|could|may|might) (?:also |\w+ly )?(?:add|use|call|test|modify)|optional"
        r"|if you(?:['’]d| would)? (?:want|need|prefer|like|wish))",
        "ko": r"원한다면|원하시면|필요하[다시]?면|수도 있",
        "zh": r"如果(?:你|您)?(?:想|需要)|也可以|可[选選]",
        "ja": r"必要(?:なら|であれば|に応じて)|こともでき",
    },
    # The earlier blocks are given again as one.
    "whole": {
        "en": r"\b(?:(?:complete|full|whole|final|entire) (?:\w+ )?(?:code|script|program|query|example)"
        r"|together)",
        "ko": r"(?:전체|최종) (?:코드|스크립트|쿼리)",
        "zh": r"完整的?(?:代[码碼]|脚本|程式|查询)",
        "ja": r"(?:完全な|最終的な|全体の)(?:コード|スクリプト|クエリ)",
    },
    "warning": {
        "en": r"\b(?:not to (?:do|write|use)|before (?:I|we|the fix)|has an? (?:\S+ )?(?:error|flaw|problem)"
        r"|(?:slow|slower|inefficient) (?:one|version|way)|(?:get|put|bring) it back|restore|roll ?back)\b"
        r"|\b(?:wrong|incorrect|buggy|broken|mistakes?|pitfall|anti-?pattern|tempt\w+|careful|beware"
        r"|undo"
        r"|revert|dangerous|insecure|vulnerable|unsafe|never|(?:for|in|by) (?:comparison|contrast|reference)"
        r"|compared? (?:\w+ )?(?:to|with)|(?:not|n['’]t) (?:work|recommended|correct|do|type|run)"
        r"|(?<!you )(?:do not|don['’]t|should not|shouldn['’]t) (?:use|write|try)|(?:with|has"
        r"|contains) (?:a|the) bug"
        r"|(?<!to )avoid (?:this|it|\w+ing|the following)|(?:it|this|which|that) (?:fails|crashes|breaks)"
        rf"|(?:old|original|bad|previous|your|naive) (?:\w+ )?(?:{_VERSION}|one|query)(?: \w+)?(?=\W*\Z))\b"
        r"|\b(?:instead of(?: this)?|rather than|the original|common error(?: is)?|was|had|later)\W*\Z"
        r"|\b(?:not|n['’]t|without) the (?:correct|right|fix)|\b(?:corrected|fixed) (?:\w+ )?above"
        r"|\A\W*(?:before|original|bad)\W*\Z|❌",
        "ko": r"잘못|틀린|버그|실수|지 ?마|안 ?됩니다|절대|주의|(?:원래|기존|이전|원본) 코드|수정 전",
        "zh": r"[错錯][误誤]|不要|切勿|千万|不推荐|有问题|原(?:来的|始)?代[码碼]|修[改正复]前",
        "ja": r"間違|誤[りっ]|バグ|ないで|いけません|悪い例|非推奨|元のコード|修正前",
        "de": r"\b(?:falsch|fehlerhaft|niemals)",
        "es": r"\b(?:incorrect[oa]|erróne[oa]|nunca)",
        "fr": r"\b(?:incorrecte|faux|fausse|mauvaise?|jamais)\b",
    },
    # The words of an offer are there, but they are denied, or the block is what they are compared with.
    "reservation": {
        "en": r"(?<!greater )(?<!less )(?<!more )\bthan(?: \S+){0,4}\W*\Z|\bbut (?:it|this|that)\b"
        r"|\b(?:would|will) (?:overflow|fail|crash|break|hang|be (?:too )?slow)|\breplaces (?:this|the)\b"
        r"|\bversion of the following\b"
        r"|\b(?:I|we) (?:fixed|corrected|replaced|rewrote) (?:this|the following)(?: \w+)?\W*\Z",
        "ko": r"(?:아래|다음).{0,8}보다|비효율|지 않습니다",
        "zh": r"不(?:正[确確]|[对對好]|高效)|比(?:下面|以下)|会导致",
        "ja": r"正しく(?:あり|な)|非効率|(?:以下|次|下)の.{0,8}より",
    },
    # The comment that opens a block.
    "marked_wrong": {
        "en": r"\A(?:#|//)\W*(?:wrong|bad|incorrect|buggy|(?:don['’]t|do not|never) do)\b|\A(?:#|//) *❌",
        "ko": r"\A(?:#|//)\W*(?:잘못된|나쁜) (?:예|코드)",
        "zh": r"\A(?:#|//)\W*[错錯][误誤]的?(?:示例|写法)",
        "ja": r"\A(?:#|//)\W*(?:悪い例|間違い)",
    },
    # What is wrong is named only as the thing that the block puts right.
    "puts_right": {
        "en": r"\b(?:(?:this|which|that) (?:fixes|corrects|improves)|here(?:['’]s| is) (?:the|a) (?:fix"
        r"|correct)"
        r"|(?<!not the )(?<!out the )(?:corrected|fixed|revised) (?!above)\w+\W*\Z|my mistake)",
        "ko": r"(?:수정(?:된|한)|고친) (?:코드|버전|쿼리)(?:입니다)?\W*\Z",
        "zh": r"(?:修正|修复|更正|修改)后的?(?:代码|版本|查询)(?:如下)?\W*\Z",
        "ja": r"修正(?:版|後のコード|したコード)(?:です)?\W*\Z",
    },
    # A sentence that only points at the block, so that the one before it says what the block is.
    "pointer": {
        "en": r"\A\W*(?:here(?:['’]s| is) (?:an?\b|how|one way"
        r"|the (?:code|query|function|implementation))|here it is|for (?:example|instance)|like (?:this|so)"
        r"|below is|the following|example\W*\Z)",
        "ko": r"\A\W*(?:예를 들|예시|다음과 같)",
        "zh": r"\A\W*(?:例如|示例|(?:代码)?如下)",
        "ja": r"\A\W*(?:例えば|以下の(?:通り|とおり))",
    },
    "next_step": {
        "en": r"\b(?:then|next|finally|afterwards?|after that|step \d|forgot)\b|\balso(?: run| need|\W*\Z)",
        "ko": r"그 ?다음|그런 다음|다음으로|마지막으로|\d ?단계",
        "zh": r"然[后後]|接[着著]|接下[来來]|最[后後]|第.步",
        "ja": r"次に|その後|最後に|続いて|ステップ ?\d",
    },
    "output": {
        "en": rf"(?<!to )\b(?:outputs?|prints?|printed|results?|returns?)\b{_UP_TO_A_COLON}"
        rf"|\b(?:it|this) (?:writes|produces|generates)\b{_UP_TO_A_COLON}"
        r"|\byou(?:['’]ll| will| should) (?:see|get)\b|\A\W*(?:\w+ )?(?:output|response)\W*\Z",
        "ko": r"(?:출력|결과)[^.\n]{0,20}[:.]?\W*\Z",
        "zh": r"(?:[输輸]出|[结結]果)[^。\n]{0,10}\W*\Z",
        "ja": r"(?:出力|結果)[^。\n]{0,20}\W*\Z",
        "de": rf"\b(?:Ausgabe|Ergebnis)\b{_UP_TO_A_COLON}",
        "es": rf"\b(?:salida|resultado)\b{_UP_TO_A_COLON}",
        "fr": rf"\b(?:sortie|résultat)\b{_UP_TO_A_COLON}",
    },
    "usage": {
        "en": r"\b(?:usage|run|example|execut|call|install)",
        "ko": r"실행|사용|예시",
        "zh": r"运行|執行|执行|用法|示例",
        "ja": r"実行|使い方|使用例",
    },
    "example": {
        "en": r"example|for instance|usage|\btry\b",
        "ko": r"예[시제를]",
        "zh": r"示例|例如",
        "ja": r"例",
    },
    "overload": {"en": r"overload", "ko": r"오버로[드딩]", "zh": r"重载|多載", "ja": r"オーバーロード"},
    # The labels of a made-up turn, beside the markers of prompt templates.
    "user_turn": {
        "en": r"Question",
        "ko": r"사용자|질문|명령어?",
        "zh": r"用[户戶]|问题|指令",
        "ja": r"ユーザー?|質問|指示",
    },
    "model_turn": {
        "en": r"Answer|SQLQuery",
        "ko": r"어시스턴트|답변|응답",
        "zh": r"助手|回答",
        "ja": r"アシスタント|回答|応答",
    },
    # A sentence with code in it, after the answer: it explains, or offers something, and corrects nothing.
    "remark": {
        "en": r"\b(?:if you|when(?:ever)?|while|(?:you|we) (?:can|could|may|might)|for (?:example|instance)"
        r"|e\.g|such as|equivalent|same as|short(?:hand)? for|means|becomes|evaluates|for \d"
        r"|verify|check (?:it|that|the)|afterwards?|later|to (?:undo|stop|see|enable|disable|change))\b",
        "ko": r"예를 들|[와과] (?:같|동일)|확인|려면|수 있",
        "zh": r"例如|比如|相当于|等[价同]于|如果|可以|验证",
        "ja": r"例えば|と同じ|同等|確認|場合|できます",
    },
    # From here to "placeholder": all the words of a comment, with one space between them. "Other values
    # remain unchanged" is not among them, since it describes what the code does.
    "code_left_out": {
        "en": rf"(?:keep )?(?:{_SOME_CODE}|(?:the )?rest|everything else|(?:the )?{_CODE}) {_SAME}(?: here)?"
        rf"|(?:the )?rest of (?:the |your )(?:\w+ ){{0,2}}{_CODE}(?: goes| follows)?(?: here)?"
        rf"|{_SOME_CODE} (?:goes |go )?here|(?:\w+ ){{0,4}}omitted for brevity|same as before"
        r"|(?:todo )?(?:implement|fill in) the rest",
        "ko": r"(?:기존|나머지|이전|다른) (?:\w+ )?(?:코드|로직|함수|메서드|부분|구현)[은는들]{0,2}"
        r"(?: (?:그대로 ?)?(?:동일|유지|생략|그대로|변경 없음)\w{0,3})?|(?:이하|중간|코드) 생략|생략|중략"
        r"|(?:(?:기존|이전|위)[과와]|나머지는?|이하) (?:동일|그대로|생략)\w{0,3}",
        "zh": r"(?:其[余餘他它]|原有|[现現]有|剩[余餘])的?(?:代[码碼]|程式碼|方法|函[数數]|部分|逻辑)"
        r"(?:保持)?(?:不[变變]|省略|同上|相同)?|(?:此处|以下|代码)?省略(?:\w{0,4}代码)?|同上",
        "ja": r"(?:既存|残り|その他|他)の(?:コード|処理|メソッド|関数|部分)(?:は?(?:そのまま|変更なし"
        r"|同じ|省略)\w{0,2})?"
        r"|(?:以下|コード)?(?:省略|中略)|以下同様",
    },
    # The same, where the comment ends in dots or is all that a body holds.
    "more_code": {
        "en": rf"{_SOME_CODE}.*|(?:the )?rest\b.*|{_SAME}|no changes?|(?:and )?so on|etc|snip",
        "ko": r"(?:기존|나머지) .*|변경 없음|동일|그대로|등등",
        "zh": r"(?:其[余餘他]|原有).*|(?:保持)?不[变變]|等等",
        "ja": r"(?:既存|残り)の.*|変更なし|そのまま|など",
    },
    "placeholder": {
        "en": rf"(?:todo )?(?:(?:add|insert|put|write) )?(?:your |the )?(?:\w+ )?{_CODE} (?:goes )?here",
        "ko": r"(?:todo )?여기에 (?:\w+ )?(?:코드|로직|구현).*",
        "zh": r"(?:todo )?在?(?:这里|此处|這裡)\w{0,8}(?:代[码碼]|逻辑|实现)",
        "ja": r"(?:todo )?ここに\w{0,8}(?:コード|処理|実装)\w{0,8}",
    },
}
