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
        "en": r"\A[\W\d]*+(?:(?:now|next|then|first|finally|step \d+|let['’]s)\W++)*+"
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
}
