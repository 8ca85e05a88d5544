"""Finds lasting facts about the learner in what they wrote. A wrong note costs more than a missed one."""

import re
from collections.abc import Callable, Iterator, Sequence

from meno.memory.notes.claims import replaced_by, replaces
from meno.memory.notes.clauses import (
    EXAMS,
    MOVED,
    QUESTION,
    SENTENCE_END,
    WHEN,
    after_lead,
    clauses,
    predicate_of,
    request_in,
    spelt_out,
)
from meno.memory.notes.own_words import HIDDEN, own_words
from meno.memory.notes.standing import FOREIGN_REQUEST, plainly, standing_in
from meno.memory.notes.tools import Setup, setup_in, with_python_named
from meno.search.once import once

__all__ = ["notes_in", "replaces"]

MOST_NOTES = 5
MOST_CHARS = 300

_UNREAL = re.compile(
    r"\b(?:if|unless|suppose|supposing|imagine|pretend|assum(?:e|ing)|say|says|said|wrote|hypothetically|maybe"
    r"|wish|whether|for example|prints?)\b|^when\b",
    re.I,
)
_REPORTS = re.compile(r"says|prints?|when", re.I)
_CODE_OR_PASSING = re.compile(
    rf"[{HIDDEN}={{}}]|\w[(\[]|\b(?:line \d+|(?:task|step|question|problem) ?\d+|right now|for now|this time"
    r"|just kidding|(?:this|that|the|my) (?:code|function|loop|line|error|bug|variable|output|list|one))\b",
    re.I,
)
_SETTING = re.compile(
    r"(?:at|for|in|on) (?:my |the |our )?(?:\w+ )?"
    r"(?:work|home|school|uni|university|college|class|course|job|laptop|desktop|pc|server|projects?)",
    re.I,
)
_SUBJECTS = (
    r"(?:python|javascript|typescript|java|js|c|c\+\+|c#|go|rust|ruby|php|sql|r|kotlin|swift|html|css|matlab"
    r"|haskell|react|django|programming|coding|computer science|cs|data science|machine learning"
    r"|web development|algorithms|data structures)(?![\w+#])"
)
_ROLES = (
    r"beginner|novice|newbie|noob|student|freshman|sophomore|undergrad(?:uate)?|developer|dev|programmer|engineer"
    r"|teacher|scientist|analyst|designer|researcher|hobbyist|major|nurse|accountant|biologist|expert|learner"
)
_TEACHING = (
    r"explanations?|examples?|hints?|answers|replies|analog(?:y|ies)|diagrams?|step.by.step|exercises|jargon"
    r"|theory|solutions?|visuals?"
)
_WORKS = (
    r"app|application|game|website|site|bot|api|scraper|compiler|interpreter|engine|dashboard|project|tracker"
)
_COURSE_CODE = r"cs ?\d{1,3}\w?|(?!line|room|page|row|the|an?\b|my)[a-z]{2,4} ?\d{3,4}[a-z]?"
_COURSES = (
    rf"course|bootcamp|degree|{_COURSE_CODE}|(?:{_SUBJECTS}|intro|beginners?) (?:class|module)|intro to \w+"
    rf"|(?:ap|ib|i?gcse) [a-z]+|a.level {_SUBJECTS}"
)
_STATEMENT = re.compile(
    "|".join(
        (
            r"my name is (?!not\b)[^\W\d]+(?:[ '-][^\W\d]+){0,2}$",
            r"(?:you can call me|call me|i am called|i go by) (?!back|later|crazy|stupid|dumb|maybe)[^\W\d]+$",
            rf"i am (?:still |now |just )?an? (?:[\w+#-]+ ){{0,3}}(?:{_ROLES})"
            r"(?:$| (?:at|in|with|to|who|now|learning)\b)",
            r"i am (?:a |an )?(?:intermediate|advanced|self.taught|colou?r.?blind|dyslexic)(?:$| (?:at|in|now)\b)",
            rf"i am (?:\w+ )?new to {_SUBJECTS}",
            rf"i (?:am (?:\w+ )?(?:learning|studying)|(?:just )?started learning|want to learn) {_SUBJECTS}",
            rf"i (?:already |only |also |do not )?know (?:some |a bit of |basic )?{_SUBJECTS}"
            rf"(?:(?:,| and|, and) {_SUBJECTS}){{0,5}}(?: \w+ well| well| already)?$",
            r"i have (?:\w+ ){1,3}(?:years?|months?) of (?:\S+ ){0,2}experience",
            rf"i have (?:no|some|a) (?:{_SUBJECTS} )?(?:experience|background) (?:in|with) {_SUBJECTS}",
            rf"i have (?:no|some|a) {_SUBJECTS} (?:experience|background)",
            r"i have never (?:programmed|coded)",
            rf"i have been (?:coding|programming|(?:learning|using|writing) {_SUBJECTS}) (?:for|since) ",
            rf"i (?:come|am coming) from (?:an? )?{_SUBJECTS}|i work as an? ",
            r"my (?:(?:new|main|long.term|career) )?(?:goal|aim) is (?:now )?(?!to (?:print|sort|return|reverse"
            r"|fix|count|find|remove|convert|check|get (?:the|all|it)|make (?:the|it|this))\b)",
            r"i (?:want|hope|plan|would like) to (?:become an? |get an? (?:\w+ ){0,2}(?:job|internship))",
            r"my (?:\w+ )?project is (?:an? |about |called |(?:now )?due |written in |to build )",
            rf"i am (?:building|making|working on|developing|writing) (?:an?|my) (?:[\w+#-]+ ){{0,3}}(?:{_WORKS})"
            r"(?:$| (?:in|with|for|using|that|called)\b)",
            rf"(?:(?:i am|we are) (?:currently )?(?:taking|doing|enrolled in|in)|taking|i take|this is for)"
            rf" (?!this |it )(?:[\w+#-]+ ){{0,4}}(?:{_COURSES})\b",
            r"i am (?:taking|enrolled in) an? (?:[\w+#-]+ ){0,3}class\b",
            r"(?:(?:this is|it is|its|it's) )?(?:my )?first time (?:ever )?(?:coding|programming)\b",
            r"(?:my|our) (?:teacher|prof|professor|instructor) is (?!wrong|right|\w+ing\b)\w[\w. ]{1,30}$",
            rf"i am (?:preparing|studying|revising|practi[cs]ing) for (?:[\w+#-]+ ){{0,4}}(?:{EXAMS})\b",
            rf"i have (?:an?|my) (?:[\w+#-]+ ){{0,3}}(?:{EXAMS}) (?:on|in|next|tomorrow|this|coming)\b",
            rf"my (?:[\w+#-]+ )?(?:{EXAMS}|deadline) (?:is|are) (?:now )?(?:on|in|next|tomorrow|this|about)\b",
            MOVED + WHEN,
            r"my course (?:is|uses) |my (?:native|first|main|favou?rite) (?:programming )?language is ",
            r"my \w+ version is (?:now )?\d[\d.]*$|i am \d\d years old$",
            rf"i (?:\w+ )?(?:prefer|like|hate|dislike|do not like) (?!(?:this|that|the|your|these|those)\b)"
            rf"(?:\S+ ){{0,4}}(?:{_TEACHING})\b",
            r"i learn (?:best|better) |i prefer to learn ",
        )
    ),
    re.I,
)
_HAS_A_SETUP = re.compile(r"(?:i|we|using|(?:my|our) (?:class|course|school)) ", re.I)
_IN_OUR_CLASS = re.compile(r"(?:in|at) (?:my |our )?(?:class|course|school),? (?=we )", re.I)
_MY_SETUP = re.compile(r"my (?:os|operating system|editor|ide) is (?:now )?", re.I)
_RUNS_ON = re.compile(r",? (?:and|but) |, ")
_ABOUT_THE_LEARNER = re.compile(r"\b(?:i|my|me|we|our)\b", re.I)
_NO_FACT = re.compile(
    r"(?:to|when|how|what|why|where|the time|me|this|it)\b|i (?:asked|said|told|tried|\w+ (?:it|this|that))\b"
    r"|(?!my |i )\w+ (?:we|you|i) |my (?:\w+ )?(?:question|code|problem)$",
    re.I,
)
_TAG_QUESTION = re.compile(r", (?:right|correct|no|yes|remember|am i|aren['’]t i|isn['’]t it) ?\?", re.I)
_FORGET = re.compile(
    r"(?:(?:can|could|would|will) you (?:please )?|you can |i want you to )?forget (?:that |about )?"
    r"(?P<fact>(?:i|im|my)\b.*?)(?:,? please)?[ .!?]*",
    re.I,
)


def _setup_notes(clause: str, setup: Setup) -> list[str]:
    """One for each thing, unless they would then replace each other, as in "I use Windows and Linux"."""
    if setup.dropped or len(setup.used) < 2:
        return [clause]
    who, is_on = ("We", "We're on ") if clause.lower().startswith("we") else ("I", "I'm on ")
    verb = f"{who} {setup.verb}".replace("I am ", "I'm ").replace("I using", "I'm using")
    notes = []
    for thing in setup.used:
        opening = (
            verb if thing is setup.used[0] or setup.changed else is_on if thing.is_system else f"{who} use "
        )
        notes.append(f"{opening}{thing.written} {setup.setting}".strip())
    clash = any(replaces(later, note) for place, note in enumerate(notes) for later in notes[place + 1 :])
    return [clause] if clash or setup.additional else notes


def _is_lasting(setup: Setup) -> bool:
    # "I'm on page 3.2" has the shape of a version, and "I don't use Python" is often about one task.
    things = (*setup.used, *setup.dropped)
    plausible = all(
        thing.kind != "unlisted" or re.match(r"[A-Z]\S+ v?\d+\.", thing.written) for thing in things
    )
    in_a_book = any(thing.name in ("chapter", "section", "exercise", "lesson", "task") for thing in things)
    return plausible and not in_a_book and (not setup.setting or bool(_SETTING.fullmatch(setup.setting)))


def _facts(clause: str, *, requested: bool) -> list[str]:
    plain = spelt_out(clause)
    if len(clause) >= MOST_CHARS or HIDDEN in clause:
        return []
    setup = setup_in(predicate_of(plain)) if _HAS_A_SETUP.match(plain) else None
    if setup and _is_lasting(setup) and len(setup.used) <= MOST_NOTES:
        return [with_python_named(note) for note in _setup_notes(clause, setup)]
    if requested:
        return [clause] if len(plain.split()) > 2 and not _NO_FACT.match(plain) else []
    if setup and (joints := list(_RUNS_ON.finditer(clause))):
        # "I'm on Windows and pip fails": the fact ends where the trouble begins.
        return _facts(clause[: joints[-1].start()], requested=False)
    if not setup and (scope := _IN_OUR_CLASS.match(clause)):
        return _facts(clause[scope.end() :], requested=False)
    if mine := _MY_SETUP.match(plain):
        setup = setup_in(f"use {plain[mine.end() :]}")
        return [clause] if setup and _is_lasting(setup) else []
    stated = _STATEMENT.match(plain) or _STATEMENT.match(plainly(clause))
    return [clause] if stated and not _CODE_OR_PASSING.search(plain) else []


def _to_forget(sentence: str) -> str | None:
    asked = _FORGET.fullmatch(after_lead(sentence.strip())) if len(sentence) <= MOST_CHARS else None
    return asked["fact"] if asked else None


def _binds(clause: str, *, opens: bool, lifted: Callable[[str], bool]) -> bool:
    found = standing_in(clause) if len(clause) < MOST_CHARS and HIDDEN not in clause else None
    # "How do I stop it, we cant use break?" ends in a mark that belongs to its first clause.
    if found is None or ("?" in clause and opens and not re.match(r"\w+ (?:you|u) ", clause)):
        return False
    return not found.lifted or lifted(clause)


def _facts_in_sentence(sentence: str, lifted: Callable[[str], bool]) -> Iterator[str]:
    if len(sentence) > 3 * MOST_CHARS or _TAG_QUESTION.search(sentence) or _to_forget(sentence):
        return
    if foreign := FOREIGN_REQUEST.match(sentence):
        fact = sentence[foreign.end() :].rstrip(" .!。")
        yield from [fact] if len(fact) > 3 and not re.search(f"[?？{HIDDEN}]", sentence) else []
        return
    requested = asking = polite = reported = follows_a_question = False
    for joint, clause in clauses(after_lead(sentence.strip())):
        clause = after_lead(clause)
        # A request or a question runs on through "and", and ends at any other joint.
        if joint not in ("and", "but"):
            asking = polite = False
            requested = requested and joint in ("", ":")
        mine = bool(_ABOUT_THE_LEARNER.match(spelt_out(clause)))
        wanted = requested and mine
        if request := request_in(clause):
            clause, polite = clause[request.end() :], bool(request["polite"])
            # "Note" and "FYI" also introduce remarks on the code at hand; "remember" asks for more.
            firm = request["verb"].lower().startswith(("rem", "do", "never"))
            about_them = bool(_ABOUT_THE_LEARNER.search(spelt_out(clause)))
            requested = not clause or (about_them or (firm and bool(request["that"])))
            wanted = requested and (firm or not _CODE_OR_PASSING.search(clause))
        elif wanted and _CODE_OR_PASSING.search(clause):
            wanted = False
        fact = re.sub(r",? (?:please|pls|btw)$", "", clause.rstrip(" .,!?:;。"))
        if _binds(clause, opens=not follows_a_question, lifted=lifted):
            yield fact
            continue
        if reported:
            continue
        asking = asking or bool(QUESTION.match(clause))
        follows_a_question = follows_a_question or asking
        unreal = _UNREAL.search(clause)
        if unreal and not (request and wanted and unreal.start()):
            # Only what was complete before the supposing or reporting began is still the learner's own.
            before = _RUNS_ON.split(clause[: unreal.start()], maxsplit=1)
            if len(before) > 1 and not asking:
                yield from _facts(before[0], requested=False)
            if not _REPORTS.fullmatch(unreal[0]):
                return
            reported = True
            continue
        if not asking and (polite or "?" not in clause):
            yield from _facts(fact, requested=wanted)


def _as_sentence(fact: str) -> str:
    return f"{fact[0].upper()}{fact[1:]}"[: MOST_CHARS - 1] + "."


def notes_in(message: str, known: Callable[[], Sequence[str]] = tuple) -> list[str]:
    """Lasting facts in the learner's own words, one to a note. `known` gives the notes that it may lift."""

    def lifted(clause: str) -> bool:
        return bool(replaced_by(clause, known()))

    notes: dict[str, str] = {}
    for sentence in SENTENCE_END.split(own_words(message)):
        for fact in _facts_in_sentence(sentence, lifted):
            notes.setdefault(spelt_out(fact).casefold(), _as_sentence(fact))
            if len(notes) == MOST_NOTES:
                return list(notes.values())
    return list(notes.values())


def asks_for_a_note(message: str) -> bool:
    """Whether it says "remember that", whatever follows."""
    for sentence in SENTENCE_END.split(own_words(message)):
        request = request_in(after_lead(sentence.strip()))
        firm = (
            request and request["verb"].lower().startswith("rem") and (request["that"] or ":" in request[0])
        )
        if (firm or FOREIGN_REQUEST.match(sentence)) and "?" not in sentence:
            return True
    return False


@once
def withdrawn_in(message: str) -> list[str]:
    """The facts that the learner asks to have forgotten."""
    if "forget" not in message.casefold():
        return []
    return list(filter(None, map(_to_forget, SENTENCE_END.split(own_words(message)))))[:MOST_NOTES]
