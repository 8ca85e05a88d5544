"""Finds the question and the answer in a record's document and metadata."""

import re

_ASKER = r"(?:user(?:[ _](?:question|message|query|asked))?|student|learner|human|question|query|prompt)"
_ANSWERER = r"(?:(?:assistant|ai|tutor|agent|bot)(?:[ _](?:response|answer|reply))?|answer|response|reply)"
_FIELD = r"\w[\w ]{0,30}: [^\n]{0,80}+"
_OPENING = re.compile(
    rf"\s*(?:{_FIELD}\n+){{0,6}}?(?P<bold>\*\*)?(?:{_ASKER}|(?P<q>q))(?(bold)(?::\*\*|\*\*:)|:)", re.I
)
_TRAILING_FIELDS = re.compile(rf"(?:\s*\n{_FIELD})+")


def _split(document: str) -> tuple[str, str] | None:
    """The two sides of "User: … Assistant: …". Any later turns stay in the answer."""
    if not (opening := _OPENING.match(document)):
        return None
    rest, label = document[opening.end() :], "A" if opening["q"] else _ANSWERER
    before, after = (r"\*\*", r"(?::\*\*|\*\*:)") if opening["bold"] else ("", ":")
    # Pasted code has lines such as `response: Response`, so after a capital, a label needs one too.
    cased = "" if opening[0].islower() else "(?=(?-i:[A-Z]))"
    for start in (r"\n", r"(?: \|)? "):
        if found := re.search(rf"{start}{before}{cased}{label}{after}", rest, re.I):
            return rest[: found.start()].strip(), rest[found.end() :].strip()
    return rest.strip(), ""


def _stem(text: str) -> str:
    return text.strip().removesuffix("...").removesuffix("…")


def _whole(given: str, in_document: str) -> str:
    """Apps often keep only the start of a text in the metadata."""
    rest = in_document.removeprefix(_stem(given))
    cut = rest != in_document and rest.strip() and not _TRAILING_FIELDS.fullmatch(rest)
    return in_document if cut or not given else given


def _is_a_paste(sides: tuple[str, str], question: str, answer: str) -> bool:
    """If the metadata has the answer and the document has another or none, its labels are the learner's."""
    if not answer or question:
        return False
    return not sides[1] or not (sides[1].startswith(_stem(answer)) or answer.startswith(_stem(sides[1])))


def question_and_answer(document: str, question: str, answer: str) -> tuple[str, str]:
    """`question` and `answer` are the metadata's, and empty where it has none."""
    sides = _split(document)
    if sides and not _is_a_paste(sides, question, answer):
        return _whole(question, sides[0]), _whole(answer, sides[1])
    if not question:
        return document, answer
    if not document.strip().startswith(_stem(question)):
        return question, _whole(answer, document)
    if answer:
        return (question if _stem(answer) in document else _whole(question, document)), answer
    rest = document.strip().removeprefix(question.strip())
    return (question, rest.strip()) if rest.startswith("\n") else (_whole(question, document), "")
