"""Names the kind of error that a question is about, so that its return can be noticed."""

import re

ERROR_NAME = re.compile(r"\b[A-Z][A-Za-z]{1,40}(?:Error|Exception)\b")
# These cover unrelated mistakes, so the start of the message is part of the kind.
_BROAD = {"TypeError", "ValueError", "AttributeError", "SyntaxError", "RuntimeError"}
_MESSAGE_WORDS = 3
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\S*[._(]\S+""")
_UNNAMED = {
    "Segmentation fault": r"segmentation fault|segfault|sigsegv",
    "Infinite loop": r"infinite loop|loop (never (ends|stops)|runs forever)",
    "Off-by-one error": r"off[- ]by[- ]one",
    "Undefined reference": r"undefined reference",
    "Unknown name": r"cannot find symbol|undeclared identifier|was not declared in this scope",
    "Missing semicolon": r"expected [‘'`];|';' expected|missing semicolon",
    "Borrow checker error": r"borrow of moved value|cannot borrow",
    "Unknown column or table": r"no such (column|table)|unknown column",
    "SQL syntax error": r"error in your sql syntax|syntax error at or near",
    "IndexError": r"(list|string|tuple) index out of range",
}
_UNNAMED_SIGNS = {name: re.compile(signs, re.I) for name, signs in _UNNAMED.items()}


def mistake_in(question: str) -> str | None:
    # A name that code merely catches or raises is not one that happened.
    named = [
        found
        for found in ERROR_NAME.finditer(question)
        if not re.search(
            r"\b(except|catch|raise|throws?|new|class)\b[\s(\w,]*$",
            question[max(0, found.start() - 40) : found.start()].rpartition("\n")[2],
        )
    ]
    if not named:
        return next((name for name, signs in _UNNAMED_SIGNS.items() if signs.search(question)), None)
    name, rest = named[-1][0], question[named[-1].end() :][:200].partition("\n")[0]
    words = re.findall(r"[a-z]+", _QUOTED.sub("", rest[1:]).lower())[:_MESSAGE_WORDS]
    return f"{name}: {' '.join(words)}"[:100] if name in _BROAD and rest.startswith(":") and words else name


def same_mistake(one: str, other: str) -> bool:
    """A bare name is the same as that name with any message."""
    return one == other or one == other.partition(":")[0] or other == one.partition(":")[0]
