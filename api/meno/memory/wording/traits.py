"""Reads an exchange's kind, mood, importance and tags from the learner's own words."""

import re
from dataclasses import replace

from meno.core.attachments import without_documents
from meno.core.vocabulary import Kind, Mood
from meno.ledger.records import Exchange
from meno.memory.lifecycle import consolidated
from meno.memory.wording.mistakes import ERROR_NAME, mistake_in
from meno.memory.wording.outcomes import outcome_in
from meno.search.pieces import asked, prose_of

_MOST_ERROR_TAGS = 3


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b".replace("'", "['’]?"), re.I)


_ERROR = _phrases(
    r"traceback|segmentation fault|segfault|crash(es|ed|ing)?|(an?|this|the|same|syntax|compile|runtime) error"
    r"|error(?=[:\[ ]+[A-Z0-9])|(doesn't|does not|won't|isn't|not) (work|run|compile)(ing)?|fail(s|ed|ing)"
    r"|bug|wrong (answer|output|result)|what's wrong|what is wrong|infinite loop|undefined reference"
)
_INSIGHT = _phrases(
    r"aha|now i (get|understand|see)|i (get|understand|see) (it )?now|i finally (get|understand|got|see)"
    r"|(i )?figured (it )?out(?! how)|i (fixed|solved) it|it (finally )?clicked|so that's why|turns out"
    r"|the (problem|bug|mistake) was|i (just )?reali[sz]ed|^(fixed|solved)"
    r"|don't (get|see) (an?|the|that|any) \w*error (now|any ?more)"
)
_NOT_YET = _phrases(
    r"(haven't|not|never|can't|thought i) (\w+ )?(figured|fixed|solved)|but .{0,40}(still|now|\w*error)"
)
_MOODS: list[tuple[Mood, re.Pattern[str]]] = [
    (
        "frustrated",
        _phrases(
            r"u+gh+|a+rgh+|frustrat\w+|annoy\w+|i hate|give up|giving up|fed up|driving me (crazy|mad|nuts)"
            r"|(for|spent) (\w+ )?hours|tried everything|nothing works|still (not working|doesn't|fails|broken|stuck)"
            r"|so stuck|wtf|i'm (so |too )?(stupid|dumb)"
        ),
    ),
    (
        "confused",
        _phrases(
            r"confus\w+|(don't|do not|can't) (understand|get|follow)|i'm (lost|stuck)|no idea|makes no sense"
        ),
    ),
    (
        "pleased",
        _phrases(
            r"thanks?|awesome|brilliant|perfect(?! \w)|yay|love (it|this)|(?<!how )(it|that) work(s|ed)"
            r"|makes sense|great"
        ),
    ),
]
_STRESSED = _phrases(
    r"(is|very|really) important|remember this|(my|the|an) (exam|interview)|don't (let me )?forget"
)

_BASE_IMPORTANCE: dict[Kind, float] = {"small_talk": 0, "question": 4, "error": 6, "insight": 8}
_MOOD_IMPORTANCE: dict[Mood, float] = {"frustrated": 2, "confused": 1, "neutral": 0, "pleased": 0}


def is_breakthrough(words: str) -> bool:
    return _INSIGHT.search(words) is not None and _NOT_YET.search(words) is None


def mood_of(question: str) -> Mood:
    words = prose_of(asked(question))
    if is_breakthrough(words):
        return "pleased"
    mood: Mood = next((mood for mood, signs in _MOODS if signs.search(words)), "neutral")
    # "Thanks, but it still crashes" is only polite.
    return "neutral" if mood == "pleased" and outcome_in(question) == "open" else mood


def error_names(question: str) -> tuple[str, ...]:
    """The last ones named, since a traceback ends with the error that escaped."""
    return tuple(dict.fromkeys(ERROR_NAME.findall(question)))[-_MOST_ERROR_TAGS:]


def _kind_of(question: str, small_talk: bool) -> Kind:
    words = asked(question)
    if small_talk:
        return "small_talk"
    if is_breakthrough(words):
        return "insight"
    return (
        "error"
        if mistake_in(question) or (_ERROR.search(words) and outcome_in(question) != "solved")
        else "question"
    )


def mistake_of(exchange: Exchange) -> str | None:
    """The error that its code really raised, or else the one that it names."""
    raised = mistake_in(exchange.run.error) if exchange.run else None
    return raised or mistake_in(without_documents(exchange.question))


def with_traits(exchange: Exchange, *, small_talk: bool) -> Exchange:
    has_failed = exchange.run is not None and exchange.run.is_failure
    said = without_documents(exchange.question)
    kind: Kind = "error" if has_failed else _kind_of(said, small_talk)
    mood = mood_of(said)
    importance = _BASE_IMPORTANCE[kind]
    if kind != "small_talk":
        importance += _MOOD_IMPORTANCE[mood] + (4 if _STRESSED.search(asked(said)) else 0)
    tags = tuple(name.lower()[:40] for name in error_names(said))
    mistake = mistake_of(exchange) if kind == "error" else None
    return consolidated(
        replace(exchange, mistake=mistake, kind=kind, mood=mood, importance=min(10.0, importance), tags=tags)
    )
