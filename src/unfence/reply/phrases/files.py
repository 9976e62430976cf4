"""Phrases about files and edits."""

PHRASES: dict[str, dict[str, str]] = {
    # The words before the colon of a comment that names its file.
    "file_caption": {
        "en": r"(?:\w+ )?(?:file ?(?:name|path)?|path)(?: \d+)?",
        "ko": r"파일 ?(?:명|이름|경로)?|경로",
        "zh": r"(?:文件|檔案)(?:名|名称|路径)?|路径",
        "ja": r"ファイル名?|パス",
        "de": r"Datei(?:name)?",
        "es": r"archivo|fichero",
        "fr": r"fichier",
        "pt": r"arquivo",
        "ru": r"файл",
    },
    # A sentence that tells the reader to make a file.
    "save": {
        "en": r"\A[\W\d]*+(?>(?:(?:now|next|then|first|finally|step \d+|let['’]s)\W++)*)"
        r"(?:create|save|put|paste|update)\b",
        "ko": r"(?:만드|만들|만듭|생성|저장)(?:세요|니다|하세요|합니다)",
        "zh": r"[创新]建|保存[为到]",
        "ja": r"(?:作成|保存)し(?:ます|てください)",
    },
    # A word beside the name of a folder.
    "folder": {
        "en": r"folder|directory",
        "ko": r"폴더|디렉[터토]리",
        "zh": r"文件夹|目[录錄]",
        "ja": r"フォルダ|ディレクトリ",
        "de": r"Ordner|Verzeichnis",
        "es": r"carpeta|directorio",
        "fr": r"dossier|répertoire",
    },
    # A folder's name without quotes.
    "named_folder": {
        "en": r"\b(?:in|inside|under|into) (?:the|your) "
        r"(?!(?:root|project|same|current|main|working|top-level|new|base|parent|home) )"
        r"(?P<name>[\w./-]*\w)/? (?:sub)?(?:folder|directory)",
    },
    # A file is said to be in a folder.
    "in_folder": {
        "en": r"\A\W*(?:(?:now|next|then),? )?(?:in|inside|under) |\b(?:go|goes|belongs?|navigate) (?:in|to)",
        "ko": r"(?:폴더|디렉[터토]리) ?(?:에|안|아래)",
        "zh": r"(?:文件夹|目[录錄])[中下里]",
        "ja": r"(?:フォルダ|ディレクトリ)ー?(?:に|内|の中)",
    },
    # A change is only shown.
    "not_to_apply": {
        "en": r"\b(?:do not|don['’]t|never|should ?n[o'’]t) (?:apply|merge|commit) (?:th[aie]|it\b)"
        r"|\b(?:commit|change|diff|patch) that (?:broke|caused|introduced)|\bfor reference only\b",
        "ko": r"(?:적용|병합)하지 ?마",
        "zh": r"(?:不要|切勿|请勿|請勿)(?:应用|應用|套用|合并)",
        "ja": r"(?:適用|マージ)しないで",
    },
    # The reader is to choose among the changes.
    "only_one_change": {
        "en": r"\b(?:apply|pick|choose) (?:only |just )?(?:one|either)(?: of (?:these|them|the two)|[.:,])"
        r"|\b(?:use|need) (?:only|just) one of (?:these|them)|(?:,| but) not (?:in )?both[.:]",
        "ko": r"중 하나만? ?(?:적용|선택)",
    },
    # A label that adds a change to the one before it, and offers no choice.
    "further_change": {
        "en": r"\b(?:steps?|part|phase|task|file|change|edit|patch|hunk|commit|bug|issue|problem"
        r"|and|also|then|next|second|finally|lastly|tests?|notes?|changes|diff|code|explanation|usage|output)\b",
        "ko": r"단계|파일|수정|변경|그리고|다음|마지막",
        "zh": r"步|文件|修改|部分|然[后後]|最[后後]",
        "ja": r"ステップ|手順|ファイル|変更|次に|最後",
        "de": r"\b(?:Schritt|Teil|Datei|Änderung|und|dann|danach|außerdem)\b",
        "es": r"\b(?:paso|parte|archivo|cambio|y|luego|después|además)\b",
        "fr": r"\b(?:étape|partie|fichier|et|puis|ensuite)\b",
        "pt": r"\b(?:passo|etapa|arquivo|depois)\b",
        "ru": r"\b(?:шаг|часть|файл|затем)\b",
    },
    # A sentence that offers a change in the place of the one before it.
    "other_way": {
        "en": r"\A\W*(?:as an alternative|if you(?:['’]d| would)? (?:prefer|rather))"
        r"|\byou (?:can|could) (?:instead|alternatively)\b|\byou (?:can|could) .{1,80} instead\W*\Z",
        "ko": r"\A\W*(?:아니면|방법 ?2)",
        "de": r"\A\W*(?:alternativ|oder)\b",
        "es": r"\A\W*(?:alternativamente|como alternativa|o bien)\b",
        "fr": r"\A\W*(?:sinon|ou bien|autre solution)\b",
    },
}
