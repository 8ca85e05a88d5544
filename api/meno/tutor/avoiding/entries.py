"""Reads an entry of the list, as an instructor types it, into the signs that would show it in code."""

import ast
import builtins
import keyword
import re
import sys
import tomllib
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from meno.search.terms import terms
from meno.tutor.avoiding.lexing import LANGUAGES, is_keyword

Signs = frozenset[str]

_KNOWN = tomllib.loads(Path(__file__).with_name("constructs.toml").read_text(encoding="utf-8"))
_LIBRARIES = frozenset(_KNOWN["libraries"].split())
_MODULES = _LIBRARIES | sys.stdlib_module_names
_TYPES = {"str": str, "string": str, "list": list, "dict": dict, "dictionary": dict, "set": set}
_CALLABLES = {
    *(name for owner in (builtins, *_TYPES.values()) for name in dir(owner)),
    *_KNOWN["callables"].split(),
}
_FILLER = frozenset(_KNOWN["filler"].split())
# In "built-ins such as sum", the examples are what can be checked.
_EXAMPLES = re.compile(r"^.*?(?:\blike\b|\bsuch as\b|\be\.g\.,?|: )", re.I)
_REMARK = re.compile(r" \(.*\)$| [-–—] .*| until .*|[,;:.] use .*", re.I)
_ALLOWS = re.compile(r"\b(?:except|unless|other than|apart from|but|only|fine|ok|okay|allowed)\b", re.I)
_BULLET = re.compile(r"^(?:[-•* ]+|\d+[.)] )")
_TAUGHT = r"(?: yet)?(?: been)? (?:covered|taught|seen|met|learn(?:ed|t)|done|introduced|allowed|permitted)(?: yet)?"
# What is left of "we haven't covered classes" and "recursion is not allowed" is the construct.
_DENIAL = re.compile(
    rf"^(?:\w+ ){{0,3}}\w*(?:not|n['’]?t){_TAUGHT}:? |(?: (?:is|are|has|have))?(?: not|n['’]?t){_TAUGHT}$",
    re.I,
)
# "Use for loops" asks for them, and "print in functions" allows it elsewhere.
_NO_BAN = re.compile(r"^(?:please )?use (?!of )|(?<!built) in (?:a )?(?:function|method)s?$", re.I)
# "Recurison" is this like "recursion", and "compression" is less like "comprehension".
_SPELT_ALIKE, _SPELT_CHARS = 0.86, 8
_METHODS = re.compile(rf"({'|'.join(_TYPES)}) (?:method|function)s?", re.I)
_BETWEEN = re.compile(r"\s*(?:[,;/&]|\band\b|\bor\b)\s*")
_NAME = r"[A-Za-z_]\w*(?:\.\w+)*"
_IMPORT = re.compile(
    rf"(?:import(?:ing)?|from) ({_NAME})(?: as \w+| import .*)?|({_NAME}) (?:module|library|package)", re.I
)
_CODE = re.compile(rf"(\.?)({_NAME})(\([^()]*\))?")


def _stems(phrase: str) -> tuple[str, ...]:
    # "Exceptions" and "except" have one stem, and are not the same thing.
    if phrase.lower().startswith("exception") and " " not in phrase:
        return ("exceptions",)
    return tuple(terms(phrase.lower(), frozenset())) or (phrase,)


_CONSTRUCTS = {_stems(name): entry for entry in _KNOWN["construct"] for name in entry["names"]}
_NAMES = [name for entry in _KNOWN["construct"] for name in entry["names"] if len(name) >= _SPELT_CHARS]


def _construct(phrase: str, language: str) -> Signs | None:
    """None if it names no construct, and empty if that cannot be seen in this language."""
    entry = None if "(" in phrase or phrase.startswith(".") else _CONSTRUCTS.get(_stems(phrase))
    return entry and frozenset(entry.get("python" if language == "python" else "others", ()))


def _module(phrase: str) -> Signs:
    if (found := _IMPORT.fullmatch(phrase)) is None:
        return frozenset()
    name = found[1] or found[2]
    is_one = name.lower() in _MODULES or (found[1] and name.lower().removesuffix("s") not in _FILLER)
    return frozenset({f"module:{name}", f"module:{name.lower()}"} if is_one else ())


def _named(phrase: str, language: str) -> Signs:
    """A function, method, module or keyword. A plain word must be known as one, or "magic" would pass for it."""
    if (found := _CODE.fullmatch(phrase)) is None:
        return frozenset()
    dot, name, call = found.groups()
    if dot:
        return frozenset({f"method:{name}"})
    owner, _, last = name.rpartition(".")
    if owner:
        return frozenset({f"method:{last}"} if owner in _TYPES else {f"call:{name}", f"module:{name}"})
    word = name.lower()
    if word in _LIBRARIES and language == "python":
        return frozenset({f"module:{word}"})
    if call or "_" in name or (name[1:] != word[1:] and not name.isupper()):
        is_type = language != "python" and name[0].isupper() and not call
        spellings = {name, name.removesuffix("s")} if is_type else {name, word}
        return frozenset(
            f"{kind}:{one}" for kind in (("word",) if is_type else ("call", "method")) for one in spellings
        )
    if language == "python" and getattr(ast, word.title(), None) in ast.stmt.__subclasses__():
        return frozenset({f"word:{word}", word.title()} if keyword.iskeyword(word) else ())
    if language != "python" and is_keyword(word, language):
        return frozenset({f"word:{word}"})
    return frozenset({f"call:{word}", f"method:{word}"} if word in _CALLABLES else ())


def _misspelt(phrase: str, language: str) -> Signs:
    typed = phrase.lower().removeprefix("no ").removesuffix("s")
    as_long = [name for name in _NAMES if name.count(" ") == typed.count(" ")]
    meant = get_close_matches(typed, as_long, 1, _SPELT_ALIKE)
    return (_construct(meant[0], language) if meant else None) or frozenset()


def _signs_of_one(phrase: str, language: str) -> Signs:
    words = phrase.split()
    spans = [(a, b) for a in range(len(words)) for b in range(len(words), a, -1)]
    # The longest first, so that "arrow functions" keeps the word that "lambda functions" loses.
    for start, stop in sorted(spans, key=lambda span: span[0] - span[1]):
        around = re.findall(r"[^\W\d]+", " ".join((*words[:start], *words[stop:])).lower())
        core = " ".join(words[start:stop])
        if not all(word in _FILLER or word.removesuffix("s") in _FILLER for word in around):
            continue
        is_filler = core.lower().removesuffix("s") in _FILLER
        if is_filler and any(word.startswith(("built", "library", "python")) for word in around):
            continue
        if methods := _METHODS.fullmatch(core):
            names = dir(_TYPES[methods[1].lower()]) if language == "python" else []
            return frozenset(f"method:{name}" for name in names if not name.startswith("_"))
        if (signs := _construct(core, language)) is not None:
            return signs
        if (len(words) == 1 or not is_filler) and (signs := _module(core) or _named(core, language)):
            return signs
    return _misspelt(phrase, language)


@lru_cache(maxsize=1024)
def signs_of(entry: str, language: str) -> Signs:
    """Empty unless all of the entry is understood: "imports other than math, random" must not forbid `random`."""
    text = " ".join(re.sub(r"[`\"“”]|\*\*", "", entry).split()).rstrip(".!")
    text = _DENIAL.sub("", _BULLET.sub("", text)).replace(" & ", " and ")
    remark = _REMARK.search(text)
    allows = _NO_BAN.search(text) or (remark and _ALLOWS.search(remark[0]))
    if language not in LANGUAGES or allows or text.endswith("*"):
        return frozenset()
    if inside := re.search(r" \((?:e\.g\.,?|like|such as) (.*)\)$|(?:method|function)s \((.*,.*)\)$", text):
        text = inside[1] or inside[2]
    text = _EXAMPLES.sub("", _REMARK.sub("", text)).strip()
    if signs := _signs_of_one(text, language):
        return signs
    parts = [part for part in _BETWEEN.split(text) if part and part != "etc"]
    # "List and dict comprehensions" says nothing against lists.
    noun = parts[-1].rpartition(" ")[2] if parts else ""
    found = [_construct(f"{part} {noun}", language) or _signs_of_one(part, language) for part in parts]
    return frozenset().union(*found) if all(found) else frozenset()


def is_checked(entry: str, language: str | None) -> bool:
    """Whether the tutor's code is held to it. Without a language: in at least one of the usual ones."""
    return any(signs_of(entry, one) for one in ([language] if language else ["python", "javascript", "java"]))
