"""Names the kind of error that a question is about, so that its return can be noticed."""

import re

from meno.search.once import once
from meno.search.terms import STOP_WORDS

ERROR_NAME = re.compile(r"\b[A-Z][A-Za-z]{1,40}(?:Error|Exception)\b")
_COMMON = "Index Key Type Value Name Syntax Attribute Indentation Recursion ZeroDivision Import Reference"
_SPELLINGS = {kind.lower(): f"{kind}Error" for kind in _COMMON.split()}
_AS_TYPED = re.compile(rf"\b({'|'.join(_SPELLINGS)}) ?err?or\b(?! messages?)", re.I)
# These cover unrelated mistakes, so the start of the message is part of the kind.
_BROAD = {"TypeError", "ValueError", "AttributeError", "SyntaxError", "RuntimeError"}
_MESSAGE_WORDS = 4
# What differs from one program to the next: the subject of "total is not a function", and quoted names.
_PARTICULARS = re.compile(r"""^\s*\S+(?= is )|'[^']*'|"[^"]*"|\S*[._(]\S+""")
_HANDLED = re.compile(r"\b(except|catch|raise|throws?|new|class)\b[\s(\w,]*$")
_ASKED_ABOUT = re.compile(
    r"\b(what(['’]?s| is| are| does| causes)|when (do|does|is|should|would)|explain|difference|vs|versus"
    r"|(example|kind|type) of|how did (i|we)|(to|i|you) (avoid|prevent|catch|handle|raise|throw))\b",
    re.I,
)
_HAPPENED = re.compile(r"\b(my|this|got|getting|gives|i get|wrong)\b", re.I)
_NO_MORE = re.compile(
    r"\b(no|no more|no longer \w+|(don['’]?t|do not) (get|see)|without|rid of|fixed)( an?| the| that)? $",
    re.I,
)
_GONE = re.compile(r"(?:['’]s| is| has)? (gone|fixed|solved|went away|disappeared)\b", re.I)
_UNNAMED = {
    "Segmentation fault": r"segmentation fault|segfault|sigsegv",
    "Infinite loop": r"(inf[ie]n\w{1,4}|endless) loop|(loop\w*|program|code|it) (\w+ )?(never|won['’]?t|doesn['’]?t) "
    r"(end|stop|finish|terminate)|(loop\w*|runs?|running|print\w*|going)( \w+)? forever|stopped after running for",
    "Off-by-one error": r"off[- ]by[- ]one",
    "Undefined reference": r"undefined reference",
    "Unknown name": r"cannot find symbol|undeclared identifier|was not declared in this scope",
    "Missing semicolon": r"expected [‘'`];|';' expected|missing semicolon",
    "Borrow checker error": r"borrow of moved value|cannot borrow",
    "Unknown column or table": r"no such (column|table)|unknown column",
    "SQL syntax error": r"error in your sql syntax|syntax error at or near",
    "IndexError": r"(list|string|tuple) index out of range",
    "TypeError: is not a function": r"\w is not a function",
    "TypeError: object is not callable": r"object is not callable",
    "TypeError: object is not iterable": r"object is not iterable",
    "TypeError: object is not subscriptable": r"object is not subscriptable",
}
_UNNAMED_SIGNS = {name: re.compile(signs, re.I) for name, signs in _UNNAMED.items()}


def with_errors_spelt(text: str) -> str:
    """Learners type "indexerror" and "key error"."""
    return _AS_TYPED.sub(lambda found: _SPELLINGS.get(found[1].lower(), found[0]), text)


def _was_met(found: re.Match[str]) -> bool:
    """Not if the code merely catches it, the learner only asks what it is, or says that it is gone."""
    text = found.string
    before = re.split(r"[.?!] |\n", text[max(0, found.start() - 120) : found.start()])[-1]
    after = text[found.end() : found.end() + 120].partition("\n")[0]
    if _HANDLED.search(before[-40:]) or _NO_MORE.search(before) or _GONE.match(after):
        return False
    sentence = f"{before} {re.split(r'[.?!] ', after)[0]}"
    return after.startswith(":") or not _ASKED_ABOUT.search(sentence) or bool(_HAPPENED.search(sentence))


@once
def mistake_in(question: str) -> str | None:
    # Only if nothing is named exactly: "type error" above a traceback is a guess at what the traceback says.
    if not ERROR_NAME.search(question):
        question = with_errors_spelt(question)
    named = list(filter(_was_met, ERROR_NAME.finditer(question)))
    if not named:
        return next(
            (name for name, signs in _UNNAMED_SIGNS.items() if any(map(_was_met, signs.finditer(question)))),
            None,
        )
    name, rest = named[-1][0], question[named[-1].end() :][:200].partition("\n")[0]
    words = re.findall(r"[a-z]+", _PARTICULARS.sub("", rest[1:]).lower())[:_MESSAGE_WORDS]
    while words and words[-1] in STOP_WORDS:
        words.pop()
    return f"{name}: {' '.join(words)}"[:100] if name in _BROAD and rest.startswith(":") and words else name


def same_mistake(one: str, other: str) -> bool:
    """A kind is the same as itself with more of its message: learners cut messages short, and type on after them."""
    shorter, longer = sorted((one.replace(":", "").split(), other.replace(":", "").split()), key=len)
    return longer[: len(shorter)] == shorter
