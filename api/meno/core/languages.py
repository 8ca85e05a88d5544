"""One name for each programming language, however it was typed."""

import re
import unicodedata

LABELS = {
    "python": "Python",
    "javascript": "JavaScript",
    "typescript": "TypeScript",
    "java": "Java",
    "c": "C",
    "cpp": "C++",
    "csharp": "C#",
    "go": "Go",
    "rust": "Rust",
    "sql": "SQL",
    "html": "HTML",
    "css": "CSS",
    "bash": "Bash",
    "php": "PHP",
    "ruby": "Ruby",
    "kotlin": "Kotlin",
    "swift": "Swift",
    "r": "R",
    "dart": "Dart",
    "scala": "Scala",
    "haskell": "Haskell",
    "lua": "Lua",
    "perl": "Perl",
    "matlab": "MATLAB",
    "powershell": "PowerShell",
    "fsharp": "F#",
    "objective-c": "Objective-C",
}

_OTHER_SPELLINGS = {
    "python": ["py", "cpython"],
    "javascript": ["js", "node", "nodejs", "ecmascript", "es"],
    "typescript": ["ts"],
    "cpp": ["cplusplus", "cxx"],
    "csharp": ["cs"],
    "go": ["golang"],
    "rust": ["rs"],
    "bash": ["sh", "shell"],
    "ruby": ["rb"],
    "kotlin": ["kt"],
    "powershell": ["pwsh"],
    "objective-c": ["objc"],
}


# CS50 and CS101 are courses, not versions of C#.
_VERSION = re.compile(r"(?<![\d.])(?<!^cs)(?<!^cs )\s?\d[\d.]*x?$")


def _squeeze(name: str) -> str:
    return re.sub(r"[\s._-]+(?=[\w+#♯])", "", name.casefold().replace("♯", "#"))


_KNOWN = {
    _squeeze(spelling): language
    for language, label in LABELS.items()
    for spelling in (language, label, *_OTHER_SPELLINGS.get(language, ()))
}


def normalise_language(name: str) -> str:
    """A known language's id, whatever its version; any other name in lower case with single spaces."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return _KNOWN.get(_squeeze(_VERSION.sub("", plain)), plain)


def language_label(language: str) -> str:
    return LABELS.get(language, language)
