"""Whether a learner's message says that their problem is solved, or that it is not."""

import re

from meno.core.vocabulary import Outcome
from meno.memory.wording.mistakes import ERROR_NAME, mistake_in
from meno.search.parts import parts_of
from meno.search.subject import content_terms


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b".replace("'", "['’]?"), re.I)


_SUCCESS = _phrases(
    r"works|worked|working now|(now it|it now|it) runs|runs now|passes|passing|pass now|all (\w+ ){0,2}pass(ed)?"
    r"|fixed|solved|figured it out|that (did|was) it|(is|are|'s) gone|went away|(no|don't (get|see) \w+) \w*errors?"
    r"|got it|get it now|now i (get|understand|see)|makes sense"
    r"|funciona|funktioniert|klappt|marche|(за)?работает|заработало"
)
_THANKS = re.compile(
    r"\b(?:thanks?|thx|ty|tysm|cheers|gracias|merci|danke|obrigad[oa]|grazie|спасибо)\b|ありがと|谢谢", re.I
)
_DOUBT = _phrases(
    r"but|still|not|never|no(?! \w*errors?)(?! \w+ again)|only|except|\w+n't(?! (get|see) \w+ \w*error)"
    r"|cant|wont|dont(?! get \w+ \w*error)"
    r"|confus\w+|lost|stuck|wrong|fail\w*|pero|aber|nicht|mais|pas|но|не"
)
_SUPPOSED = _phrases(r"how|why|if|whether|when|until|should|would|thought")
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S))+[.!?]*")
_READ_CHARS = 600


def outcome_in(message: str) -> Outcome | None:
    """None if it does not say. The last sentence that says anything decides."""
    if mistake_in(message):
        return "open"
    found: Outcome | None = None
    for sentence in _SENTENCE.findall(parts_of(message).prose[-_READ_CHARS:]):
        said = _SUCCESS.search(sentence) or _THANKS.search(sentence)
        if _DOUBT.search(sentence):
            found = "open"
        elif said and "?" not in sentence and not _SUPPOSED.search(sentence[: said.start()]):
            found = "solved"
        elif "?" in sentence and not _SUCCESS.search(message):
            # Thanks before another question are only polite.
            found = None
    return found


def tells_the_fix(message: str) -> bool:
    """Whether a message of success says more than that it worked."""
    parts = parts_of(message)
    rest = ERROR_NAME.sub("", _THANKS.sub("", _SUCCESS.sub("", parts.prose)))
    return bool(parts.code or re.search(r"\w\(|\d|[=<>]", rest) or content_terms(rest))
