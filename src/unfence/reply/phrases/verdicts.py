"""Phrases around a number, a boolean or an option that is given in words."""

_KIND = r"(?:(?:my|our|the) )?(?:(?:final|overall|total|correct|right|best|closest) ){0,2}"
_NOUN = r"(?:answer|score|rating|grade|verdict|category|classification|label|decision|choice)"
_KO = r"(?:(?:최종|종합) ?)?(?:정답|답변|답|점수|총점|평점|등급|판정|분류|카테고리|결론)"
_ZH = r"(?:最[终終]|正[确確]|总体)?的?"
_ZH += r"(?:答案|分[数數]|[得评評总總]分|等[级級]|[类類][别別]|分[类類]|[结結][论論])"
_JA = r"(?:最終的?な?|総合)?(?:答え|正解|解答|回答|スコア|点数|評価|判定|分類|カテゴリー?|結論)"

PHRASES: dict[str, dict[str, str]] = {
    # The whole of a label before a colon.
    "verdict_label": {
        "en": rf"{_KIND}(?:{_NOUN}|result|judge?ment|prediction|class|sentiment|winner|conclusion)",
        "ko": rf"{_KO}|결과",
        "zh": rf"{_ZH}|[结結]果",
        "ja": _JA,
    },
    # A target's title, under which "the answer is 4" speaks of what is graded.
    "score": {"en": r"score|rating|grade", "ko": r"점수|평점", "zh": r"[得评評]分", "ja": r"点数|評価"},
    # Right before the value.
    "verdict_is": {
        "en": rf"{_KIND}{_NOUN}(?: to (?:the|this|your) question)? is(?: therefore| thus)?"
        rf"|the (?:correct|right|best|closest) (?:option|answer choice) is",
        "ko": rf"{_KO}[은는]",
        "zh": rf"{_ZH}[是为為]",
        "ja": rf"{_JA}は",
    },
    # Right after the value.
    "is_verdict": {
        "en": r"is (?:better|(?:the )?best|correct|the winner"
        r"|the (?:correct|right|best|better) (?:answer|option|choice|one|response|output))",
        "ko": r"[이가] (?:정답|더 낫|더 좋)(?:입니다|습니다|이다|다)",
        "zh": r"是正[确確](?:答案|的)|更好",
        "ja": r"が正解(?:です)?|の方が(?:良い|優れています)(?:です)?",
    },
    # What may stand between such words and the value.
    "option_word": {
        "en": r"option|choice",
        "ko": r"보기",
        "zh": r"[选選][项項]",
        "ja": r"選択肢",
    },
    # What may follow the value before its sentence ends.
    "verdict_ending": {
        "en": r"points?|stars?",
        "ko": r"[점번]?(?:입니다|이다|임)|[점번]",
        "zh": r"分",
        "ja": r"点?(?:です|である|となります|だ)|点",
    },
    # After a number, which then is not the value.
    "scale": {
        "en": r"\b(?:thousand|[mb]illion|trillion|percent)s?\b",
        "ko": r"[천만억] ?(?:단위|원|명)",
        "zh": r"[千万萬亿億][元人]",
        "ja": r"[千万億][円人]",
    },
    # After a number, which then corrects no verdict.
    "counted": {
        "en": r"(?:st|nd|rd|th)\b| (?:\w+ )?(?:error|mistake|issue|typo|fact|claim|word|sentence|paragraph"
        r"|step|example|reason|source|question|requirement)s?\b",
    },
    # The words that lead from reasons to a conclusion.
    "therefore": {
        "en": r"therefore|so|thus|hence|overall|consequently|in (?:conclusion|summary)|all in all"
        r"|(?:which|this|that) means(?: that)?|conclude that",
        "ko": r"따라서|그러므로|그래서|결론적으로|므로",
        "zh": r"所以|因此|故|[综綜]上(?:所述)?",
        "ja": r"したがって|従って|よって|ゆえに|つまり",
    },
    "because": {
        "en": r"because|since|as",
        "ko": r"왜냐하면",
        "zh": r"因[为為]",
        "ja": r"なぜなら",
    },
    # Anywhere in a verdict's sentence: it is a guess, a condition, an example or someone else's.
    "hedge": {
        "en": r"\b(?:if|unless|assuming|suppos\w+|maybe|perhaps|possibly|probably|might|either|guess\w*"
        r"|(?:not |un)(?:sure|certain|clear)|depend\w*|otherwise|example|for instance|e\.g|format"
        r"|like this|at first|initially|claim(?:s|ed)?|says|said|student)\b",
        "ko": r"만약|아마|[라다]면|수도|모르|불확실|예를 들|예시|형식",
        "zh": r"如果|假[设如設]|可能|也[许許]|大概|不[确確]定|例如|格式",
        "ja": r"もし|たぶん|おそらく|かもしれ|なら[、ば]|例えば|形式",
    },
    # In a verdict's own clause: it is denied, or it is one of several.
    "denial": {
        "en": r"\b(?:not|cannot|never|neither|nor|none|or|but|however|than|wrong|incorrect)\b|n['’]t\b"
        r"|\brules? out|\beliminate|\bexclude",
        "ko": r"아[니닙님닌]|않|없|또는|혹은|지만|틀[린렸]",
        "zh": r"不|[没沒]|或|但|[错錯]",
        "ja": r"ではな|ません|または|あるいは|しかし|誤り|間違",
        "de": r"\b(?:nicht|kein\w*|oder|falsch)\b",
        "es": r"\b(?:no (?:es|son)|sino)\b",
    },
    # The start of a sentence after a verdict.
    "reconsiders": {
        "en": r"hmm|actually|on second thought|let me (?:redo|re-?c(?:heck|onsider|alculate)|correct)",
        "de": r"nein,|warte|korrektur",
        "es": r"espera|corrección",
    },
}
