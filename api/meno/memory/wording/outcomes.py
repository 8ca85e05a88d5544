"""Whether a learner's message says that their problem is solved, or that it is not."""

import re

from meno.core.vocabulary import Outcome
from meno.memory.wording.mistakes import ERROR_NAME, mistake_in
from meno.search.once import once
from meno.search.parts import parts_of
from meno.search.subject import content_terms


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b".replace("'", "['’]?"), re.I)


# With or without its apostrophe. "Print" and "count" end the same way.
NEGATED = r"(?:do|does|did|is|are|was|were|have|has|had|ca|wo|could|would|should|ai)n['’]?t"
_SUCCESS = _phrases(
    r"works|worked(?! before| earlier| yesterday)"
    # Not "nto working", "stopped working" or "working on it".
    r"|(^|(is|are|it'?s|it|that's|they're|now|all|finally|started|got( \w+){1,3}) )working(?! on)|working now"
    r"|(now it|it now|it) runs|runs now|passes|passing|pass now|all (\w+ ){0,2}pass(ed)?"
    r"|fixed(?! .* (it|i) (now )?(prints|gives|gets?|says))"
    r"|solved|figured it out|that (did|was) it|(is|are|'s) gone|went away|all good|i found it"
    r"|(no( more)?|don't (get|see) \w+) \w*errors?|got rid of (the|that) \w*error"
    r"|got it|get it now|now i (get|understand|see)|makes sense"
    r"|funciona|funcionou|funziona|funktioniert|klappt|marche|(за)?работает|заработало"
)
_THANKS = re.compile(
    r"\b(?:thanks?|thx|ty|tysm|cheers|gracias|merci|danke|obrigad[oa]|grazie|спасибо)\b|ありがと|谢谢", re.I
)
_OBJECTION = _phrases(
    r"but|still|not|never|(nothing|neither|none of \w+) work\w*"
    r"|no(?! \w*errors?| \w+ again| more)|only|except|thanks? (you )?(anyways?|for nothing)"
    r"|confus\w+|lost|stuck|i'll (try|look)|wrong|fail\w*|same (output|result|error)"
    r"|pero|nunca|tampoco|n[aã]o|non(?!-)|aber|nicht|nie|mais|pas|marche plus|но|не"
)
_DOUBT = re.compile(
    rf"{_OBJECTION.pattern}|\b{NEGATED}\b(?! (get|see) \w+ \w*error| know (why|how)\W*$)", re.I
)
# What went before it is over: "it was broken but now it works".
_TURNS_OUT = re.compile(r"\bbut (?=now\b|(?:\w+ ){1,3}now\b)", re.I)
_SUPPOSED = _phrases(r"how|why|if|whether|when|until|should|would|thought|wish")
_CLAUSE = re.compile(r"(?:[^.,!?\n]|[.,!?](?=\S))+[.,!?]*")
_PRAISE = re.compile(
    r"\W*(?:(?:very )?good|great|nice(?:ly)?|well \w+|exactly|right|correct|perfect|excellent|congrat\w+|glad"
    r"|that['’]s (?:it|right|the)|you(?: got| did|['’]ve got)|muy bien|parfait|genau|отлично)\b",
    re.I,
)
_CHANGED = re.compile(r"\w now(?:[.,!]|\s*$)", re.I)
_READ_CHARS = 600


@once
def outcome_in(message: str) -> Outcome | None:
    """None if it does not say. The last clause that says anything decides, but thanks undo no doubt."""
    if mistake_in(message):
        return "open"
    found: Outcome | None = None
    prose = parts_of(message).prose[-_READ_CHARS:]
    for whole in _CLAUSE.findall(prose):
        ending = _TURNS_OUT.split(whole)[-1]
        clause = ending if _SUCCESS.search(ending) else whole
        said = _SUCCESS.search(clause) or (found is None and _THANKS.search(clause))
        if _DOUBT.search(clause):
            found = "open"
        elif said and "?" not in clause and not _SUPPOSED.search(clause[: said.start()]):
            found = "solved"
        elif "?" in clause and found == "solved" and not _SUCCESS.search(prose):
            # Thanks before another question are only polite.
            found = None
    return found


def is_closed_by(message: str, answer: str) -> bool:
    """Learners say "got oslo" or "it stays put now". That is success if the tutor asks for no more."""
    prose = parts_of(message).prose[-_READ_CHARS:]
    last = "".join(_CLAUSE.findall(prose)[-1:])
    is_statement = not (
        "?" in last or _DOUBT.search(last) or _SUPPOSED.match(last.strip()) or mistake_in(message)
    )
    return (
        is_statement
        and bool(_PRAISE.match(answer) or _CHANGED.search(prose))
        and not re.search(r"[?？]|```|\b(?:but|try|now)\b", answer, re.I)
    )


def is_praise(sentence: str) -> bool:
    return bool(_PRAISE.match(sentence)) and len(sentence.split()) <= 3


def says_it_works(message: str) -> bool:
    """In so many words, and not by thanks alone."""
    return outcome_in(message) == "solved" and bool(_SUCCESS.search(message))


def tells_the_fix(message: str) -> bool:
    """Whether a message of success says more than that it worked."""
    parts = parts_of(message)
    rest = ERROR_NAME.sub("", _THANKS.sub("", _SUCCESS.sub("", parts.prose)))
    return bool(
        parts.code
        or re.search(r"\w\(|[=<>]", rest)
        or content_terms(rest)
        or len(re.findall(r"\w+", rest)) > 5
    )
