"""How a line begins that is surely meant as code, in each language."""

SQL_VERBS = (
    "SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|REPLACE|VALUES|TABLE|CREATE|ALTER|DROP|TRUNCATE|RENAME|COMMENT"
    "|GRANT|REVOKE|BEGIN|START|COMMIT|END|ROLLBACK|SAVEPOINT|RELEASE|SET|RESET|USE|SHOW|DESCRIBE|DESC|EXPLAIN"
    "|ANALYZE|VACUUM|REINDEX|REFRESH|CLUSTER|OPTIMIZE|PRAGMA|ATTACH|DETACH|COPY|LOAD|UNLOAD|CALL|DO|EXEC"
    "|EXECUTE|PREPARE|DEALLOCATE|DECLARE|FETCH|CLOSE|LOCK|UNLOCK|LISTEN|NOTIFY|INSTALL|PIVOT|UNPIVOT|FROM|IF"
    "|PRINT"
)

_NAME = r"[^\W\d][\w.]*+"
_CALL_OR_ASSIGNMENT = (
    rf"(?:{_NAME}|\$[\w$.]*+)"
    rf"(?:\((?!s\))|\[[^\]\n]*+\](?: *+[-+*/]?=|[.(\[])"
    rf"|(?>(?:, *+{_NAME})*) *+[-+*/%|&^@:<>]{{0,2}}(?<![\w ][<>])=(?!=))"
)
_NO_SENTENCE = r"(?!(?!.* -- ).*[a-z][.:!?][ \r]*+$|[^'\"\n/:-]*+: [A-Za-z]++ [a-z])"
PYTHON = (
    r"(?:async +)?def +\w|class +\w++ *+[:(\[]|@\w|import +(?![a-z]+ [a-z]{3})\S|from +[\w.]++ +import\b"
    r"|(?:if|elif|for|while|with|except|match|async|lambda)\b.*[:(\[\\]|(?:try|else|finally) *+:"
    rf"|(?:return|raise|assert|del|await|yield|global|pass)\b|print ?[\"'(]|{_CALL_OR_ASSIGNMENT}"
    r"|\w++ *+: *+[\w.\"']++(?:\[.*\])?(?>(?: \| \w++)*) *+= "  # An annotated assignment.
    r"|[\[({](?>.*? for )\w.* in |\(?\w++(?>(?:, *+\w++)+)\) *+="  # A comprehension; names in brackets.
    # The head of a block that lacks its colon, or has a capital.
    r"|(?:if|elif|else|for|while|with|try|except|Else|Class \w++[:(]|For \w++(?>(?:, \w++)*) in "
    r"|(?:If|Elif|While) [^,=<>\n]*+[=<>](?!.*,))(?!\B\w).*+\n[ \t]++\S"
)
BRACES = (
    r"(?:function|const|let|var|class|import|export|async|package|func|fn|pub|use|impl|struct|enum|interface"
    r"|type|public|private|static|template|namespace|using|typedef|pragma|contract|return)\b"
    r"(?!(?: [a-z]++,?){4})"
    rf"|# *(?:include|define|undef|if|el(?:se|if)|endif|error|pragma|!?\[)|@\w|{_CALL_OR_ASSIGNMENT}"
    r"|.*(?:[;{][ \t\r]*+(?:$|//)|\)[ \t\r]*+\n[ \t]*+\{|\) *+=>|\{[^{}\n]*+\}[ \t\r]*+$(?<=[; ]\}))"
)
SQL = (
    rf"\(*+(?:(?:{SQL_VERBS}|select|insert|update|delete|create|alter|drop|truncate|grant|explain|pragma"
    rf"|begin)\b{_NO_SENTENCE}|(?i:with (?:recursive )?\w++(?: ?\([^()\n]*+\))? as\b"
    r"|(?:select|create|insert|update|delete|alter|drop) "
    r"(?=.*[*=(;_<>]|(?>(?:\w++, *+)*)\w++\s++from \w++[ \r]*+$)(?!.*[.:!?][ \r]*+$)"
    r"|(?:commit|rollback);?[ \r]*+$))"
)
SQL_CLAUSE = (
    r"(?=(?i:(?:where|and|or|having|on|set|(?:\w++ ){0,2}join)\s.*?(?:[=<>]|\s(?:is|in|like|between"
    r"|exists)\s)"
    r"|(?:order|group) by \w|(?:limit|offset) \d|(?:union|except|intersect)(?: all)?\s++select\b"
    r"|returning \S)"
    r"|WHERE (?:NOT )?[\w.]++;?[ \r]*+$)"
)
YAML = (
    r"(?!(?:Note|Explanation|Sorry|(?:Error|Answer|Response): (?:I|Sorry))\b(?!.*\n[ \w-]++:))"
    r"(?:- |---|(?:\"[^\"\n]*+\"|'[^'\n]*+'|[^\s:#*]++(?: [^\s:]++){0,2}):[ \t]++\S|[^\s:#*]++:[ \r]*+$"
    r"|[\w ]++:[ \r]*+\n ++\S)|[\[{]"
)
JSON = r"[\[{](?![A-Za-z/]++\])"
TOML = r"\[++[\w.\"' -]++\]++[ \r]*+(?:#|$)|[\w.\"'-]++ *+="
BASH = (
    r"#!|\w++=|echo |printf "
    r"|(?!(?:i|it|the|this|here|sorry|you)\b[ ,']|[\w ]++, [\w ,]++\r?$)"
    r"[a-z_./$\[({\"~](?!.*[a-z][.!?][ \r]*+$)"
    r"(?!(?!cp |sync |clone )[^\W\d]*+(?>(?:,? [^\W\d]++){2,}):[ \r]*+$)"
)
KOTLIN = rf"(?:fun|val|object|(?:data|sealed|open|abstract) (?:class|interface|object)) [\w<(]|{BRACES}"
RUBY = (
    r"(?:def|class|module) [\w:.?!]++ *+(?:[(<;=#]|\r?$)|(?:require\w*+|puts|print|p) [\"':\[\d@]"
    rf"|puts \S++\r?$|.* do(?: \|[^|\n]*+\|)?\r?$|[\[(\w]\S*\.\w++ ?[({{]|@\w|#!|{_CALL_OR_ASSIGNMENT}"
)
PHP = rf"<\?(?:php|=)|{BRACES}"
MARKUP = r"<(?:[!?]|[A-Za-z][\w:-]*+[\s>/])"
