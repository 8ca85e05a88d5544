"""Reads examples out of sentences, comments and transcripts: a call, and what it should give.

Python's own `assert` statements are left to the run, since they may depend on the lines before them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from meno.core.runs import MAX_VALUE_CHARS
from meno.search.parts import is_code_line

_CLOSER = {"(": ")", "[": "]", "{": "}"}
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"' + r"|'(?:[^'\\\n]|\\.)*'")
_SIMPLE = re.compile(
    r"(?:-?\d+(?:\.\d+)?(?:e-?\d+)?|true|false|none|null|undefined|nan)"
    # Not the start of a sum, of a range, or of 3,628,800.
    r"(?![\w(]|\.\w| ?[-+*/%] ?\d| (?:to|or) -?\d|,\d{3})",
    re.I,
)
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")
_KIND = r"(?:(?:an?|the) )?(?:(?:list|array|string|tuple|number|value) )?"
_BEFORE_VALUE = rf"[ :=]*{_KIND}`?(?:JSON\.stringify\()?"
_SHOULD = r"(?:should|shud|must|supposed to|meant to|ought to|has to|expect(?:ed|ing|s)?|instead of)"
_VERB = r"(?:returns?|gives?|be|is|equals?|outputs?|prints?|yields?|produces?|result|get|evaluates? to)"
# After the call: "== 4", "-> 4", "should give 4", "gives 3 but it should be 4".
_DEMANDED = re.compile(
    rf"[`)]*\s*(?:===?|-+>|=>|[→⇒➔-➾]|\.to(?:Be|Equal|StrictEqual)\(|[^\n]{{0,80}}?\b{_SHOULD}(?: to)?(?: {_VERB})?)"
    rf"{_BEFORE_VALUE}",
    re.I,
)
# "returns 4", "# 4", or the next line of a transcript.
_TOLD = re.compile(rf"[`);]*[ \t]*(?:(?:#|//)?[ \t]*(?:{_VERB}|=)|#|//){_BEFORE_VALUE}", re.I)
_NEXT_LINE = re.compile(r"[; \t]*\r?\n[ \t*/#]*")
_SECOND_ARGUMENT = re.compile(r",\s*")
_SETS_EXAMPLES = re.compile(r"\b(?:examples?|e\.g|for instance|sample|tests?)\b|\"\"\"|'''|/\*", re.I)
_CASE = re.compile(r"\binput:[ \t]*(.{1,300})\r?\n\s*(?:expected )?output:[ \t]*`?", re.I)
_NAMED_ARGUMENT = re.compile(r"(?:^|(?<=,))\s*\w+ ?= ?")
_IN_AN_EXPRESSION = re.compile(r"\b(?:if|elif|while|return|not|and|or)\b[ (]*$|[-+*/%=!&|]$")
# What is said next is then about the whole expression: `len(f(2))`, `f(2) * 2`, `f(2)[0]`.
_WRAPPED = re.compile(r"\b(?!(?:print|log|expect|assert\w*|\w*equal|stringify)\()\w+\($", re.I)
_GOES_ON = re.compile(r" ?[-+*/%] ?[\d(]|\.[a-z]|\[")
_MORE_WORDS = re.compile(r" +\w")
_PRINTS = re.compile(r"print|output", re.I)
_LOOKED_BACK = 600


@dataclass(frozen=True)
class Example:
    call: str
    expected: str
    # "f(2) returns 5" may be the task, or the complaint. If the code agrees with all such, they were complaints.
    sure: bool = True
    # It may print the value instead of returning it.
    prints: bool = False


def _bracketed(text: str, start: int) -> str:
    """From an opening bracket to its own closing one, or nothing."""
    awaited, position = [], start
    while position < min(len(text), start + MAX_VALUE_CHARS):
        if string := _STRING.match(text, position):
            position = string.end()
            continue
        mark, position = text[position], position + 1
        if mark in _CLOSER:
            awaited.append(_CLOSER[mark])
        elif mark in ")]}":
            if awaited.pop() != mark:
                break
            if not awaited:
                return text[start:position]
    return ""


def _value_at(text: str, start: int) -> str:
    if text[start : start + 1] in _CLOSER:
        return _bracketed(text, start)
    found = _STRING.match(text, start, start + MAX_VALUE_CHARS) or _SIMPLE.match(text, start)
    return found[0][:MAX_VALUE_CHARS] if found else ""


def _expectation(text: str, start: int, end: int, calls: re.Pattern[str]) -> tuple[str, bool, bool] | None:
    """For the call that stands from `start` to `end`."""
    before = text[max(0, start - _LOOKED_BACK) : start]
    lead = before.rpartition("\n")[2].rstrip()
    line = lead + " " + text[start : end + MAX_VALUE_CHARS].partition("\n")[0]
    is_set = bool(_SETS_EXAMPLES.search(before))
    if (lead.endswith("(") and _WRAPPED.search(lead)) or _GOES_ON.match(text, end):
        return None
    ways = [(_DEMANDED, True), (_TOLD, is_set and "(" not in lead)]
    if lead.endswith(">>>"):
        ways.append((_NEXT_LINE, is_set))
    elif lead.lower().endswith("equal("):
        ways = [(_SECOND_ARGUMENT, True)]
    elif _IN_AN_EXPRESSION.search(lead.lstrip("-*/# ")) and is_code_line(line):
        return None
    for way, sure in ways:
        joint = way.match(text, end)
        if joint and not calls.search(joint[0]) and (value := _value_at(text, joint.end())):
            # "# 1 more" is a remark.
            if joint[0].rstrip().endswith(("#", "//")) and _MORE_WORDS.match(text, joint.end() + len(value)):
                return None
            return value, sure, way is _NEXT_LINE or bool(_PRINTS.search(joint[0]))
    return None


def _every(text: str, functions: Sequence[str]) -> Iterator[Example]:
    calls = re.compile(rf"(?<![\w.])(?<!def )(?<!function )(?:{'|'.join(map(re.escape, functions))})(?=\()")
    for name in calls.finditer(text):
        arguments = _bracketed(text, name.end())
        found = arguments and _expectation(text, name.start(), name.end() + len(arguments), calls)
        if found and len(call := " ".join(f"{name[0]}{arguments}".split("\n"))) <= MAX_VALUE_CHARS:
            yield Example(call, *found)
    for case in _CASE.finditer(text) if len(functions) == 1 else ():
        given = _NAMED_ARGUMENT.sub(" ", case[1].strip().strip("`")).strip()
        call = f"{functions[0]}({given})"
        if (value := _value_at(text, case.end())) and len(call) <= MAX_VALUE_CHARS:
            yield Example(call, value)


def examples_in(text: str, functions: Sequence[str]) -> list[Example]:
    """Those of these functions, each call once. One that should give two things depends on when it is made."""
    found: dict[str, Example] = {}
    changing = set()
    for example in _every(text.translate(_STRAIGHT), functions) if functions else ():
        known = found.setdefault(key := "".join(example.call.split()), example)
        found[key] = example if example.sure and not known.sure else known
        if (
            example.sure
            and known.sure
            and "".join(example.expected.split()) != "".join(known.expected.split())
        ):
            changing.add(key)
    return [example for key, example in found.items() if key not in changing]
