"""Reads a statement about the learner's system, editor or tools, such as "moved from vim to Zed at work"."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

_NAMES: dict[str, tuple[str, str]] = {
    spelling: (name, kind)
    for kind, names in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
    for name, others in names.items()
    for spelling in (name, *others)
}
_KNOWN = "|".join(re.escape(spelling) for spelling in sorted(_NAMES, key=len, reverse=True))
_VERSION = r"\d{1,4}(?:\.(?:\d{1,3}|x)){0,3}"
_THING = re.compile(
    rf"(?:an? |the |my )?(?:m\d )?(?:(?P<known>{_KNOWN})(?: ?(?:version |v)?(?P<version>{_VERSION}))?"
    r"(?: (?:laptop|machine|pc|computer|lts))?"
    # Python is the one tool whose versions people give without its name.
    r"|(?:version )?(?P<bare>3\.(?:[6-9]|[12]\d)(?:\.\d{1,2})?)"
    rf"|(?!(?:version|about|from|to)\b)(?P<other>[a-z]{{2,30}}) v?(?P<its_version>{_VERSION})"
    r")(?![\w+#(-]|\.\w)",
    re.I,
)
_VERB = re.compile(
    r"(?:(?:am|is|are|have|has|been|now|just|recently|finally|currently|still|also|mostly|mainly|only|usually"
    r"|actually) ){0,4}(?:(?P<gone>(?:no longer|do not|does not|not|never|stopped|quit)"
    r" (?:uses?|using|on|runs?|running)|uninstalled)"
    r"|(?P<change>(?:switched|moved|upgraded|downgraded|updated|migrated|changed)(?: over| back)?(?: to| from))"
    r"|(?:work|working|works|code|coding|codes|program|programming|develop|running) (?:on|in|with)"
    r"|uses?|using|on|runs?|running|have|has) ",
    re.I,
)
_LINK = re.compile(r",? (?:and|&) |, | (?:on|with|in|under|to|from|instead of) |,? not ", re.I)
_NOW = re.compile(r"\b(?:now|nowadays|these days|only|instead)\b", re.I)
_ALSO = re.compile(r"\b(?:also|too|as well)\b", re.I)
_FILLER = re.compile(
    rf"{_NOW.pattern}|{_ALSO.pattern}|\b(?:any ?more|btw|by the way|here|today|yesterday|recently|installed"
    r"|last (?:week|month|year|night)|as my (?:editor|ide|os)|currently|though)\b",
    re.I,
)


@dataclass(frozen=True)
class Thing:
    name: str
    kind: str
    version: str
    written: str

    @property
    def is_system(self) -> bool:
        return self.kind in ("system", "distribution")


@dataclass(frozen=True)
class Setup:
    verb: str
    used: tuple[Thing, ...]
    dropped: tuple[Thing, ...]
    # Whatever follows the things, such as "at work".
    setting: str
    changed: bool
    additional: bool


def _thing(match: re.Match[str]) -> Thing:
    if match["bare"]:
        return Thing("python", "tool", match["bare"], match[0])
    if match["other"]:
        return Thing(match["other"].lower(), "unlisted", match["its_version"], match[0])
    # Matching without case also admits letters such as the dotless i, which no spelling has.
    name, kind = _NAMES.get(match["known"].casefold(), (match["known"], "unlisted"))
    return Thing(name, kind, match["version"] or "", match[0])


def setup_in(predicate: str) -> Setup | None:
    """`predicate` is a clause without its subject, with contractions spelt out."""
    verb = _VERB.match(predicate)
    if not verb:
        return None
    used: list[Thing] = []
    dropped: list[Thing] = []
    into = dropped if verb["gone"] or verb[0].lower().endswith(" from ") else used
    start = end = verb.end()
    while thing := _THING.match(predicate, start):
        into.append(_thing(thing))
        end = thing.end()
        if not (link := _LINK.match(predicate, end)):
            break
        start = link.end()
        word = link[0].strip(", ").lower()
        into = {"to": used, "from": dropped, "instead of": dropped, "not": dropped}.get(word, into)
    if not used and not dropped:
        return None
    setting = " ".join(_FILLER.sub("", predicate[end:]).split()).strip(" ,")
    changed = bool(verb["change"] or _NOW.search(predicate))
    return Setup(verb[0], tuple(used), tuple(dropped), setting, changed, bool(_ALSO.search(predicate)))


def with_python_named(statement: str) -> str:
    """A bare "I moved to 3.13" means little without the note that it replaces."""
    if re.search(r"\bc?py(?:thon)?\b|python\d", statement, re.I):
        return statement
    bare = next((thing for thing in _THING.finditer(statement) if thing["bare"]), None)
    return f"{statement[: bare.start()]}Python {statement[bare.start() :]}" if bare else statement


def _covers(general: Thing, thing: Thing) -> bool:
    """Whether `thing` is `general`, perhaps said more exactly."""
    if general.name != thing.name:
        return general.name == "linux" and thing.kind == "distribution"
    return not general.version or f"{thing.version}.".startswith(f"{general.version.removesuffix('.x')}.")


def outdates(new: Setup, old: Thing, *, was_used: bool) -> bool:
    """Whether `new` says all there is to say about a thing that an older note used, or had dropped."""
    if any(_covers(thing, old) for thing in new.dropped) or any(_covers(old, thing) for thing in new.used):
        return True
    if not was_used or new.additional or any(_covers(thing, old) for thing in new.used):
        return False
    return any(
        thing.name == old.name
        or (thing.is_system and old.is_system)
        # People keep two editors, so it takes a word of change to displace one.
        or (thing.kind == old.kind == "editor" and new.changed and not new.dropped)
        for thing in new.used
    )
