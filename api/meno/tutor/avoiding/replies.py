"""Which entries of the list a reply's code breaks."""

import re
from collections.abc import Iterator, Sequence

from meno.tutor.avoiding import lexing, python
from meno.tutor.avoiding.entries import signs_of
from meno.tutor.avoiding.lexing import Use
from meno.tutor.guard.syntax import without_comment
from meno.tutor.snippets import Snippet, snippets_in

# Tells code with no label from a sentence or a line of output.
_LIKE_CODE = re.compile(r"[;{}][ \t]*$|=>|->|\w\(", re.M)


def _squeezed(code: str) -> str:
    return "".join(code.replace("'", '"').split())


def _uses(snippet: Snippet) -> Iterator[Use]:
    if snippet.language == "python":
        yield from python.uses_in(snippet.code, is_surely_code=snippet.is_labelled)
    elif snippet.language in lexing.LANGUAGES and (snippet.is_labelled or _LIKE_CODE.search(snippet.code)):
        yield from lexing.uses_in(snippet.code, snippet.language)


class AvoidList:
    """For one reply. What it quotes from `learner_text` is the learner's code, and not the tutor's."""

    def __init__(self, entries: Sequence[str], language: str, learner_text: str) -> None:
        self._entries, self._language = entries, language
        self._theirs = _squeezed(learner_text)
        self._their_lines = {_squeezed(line) for line in learner_text.splitlines()}
        self._read: dict[Snippet, set[str]] = {}

    def _is_quoted(self, use: Use) -> bool:
        code = _squeezed(without_comment(use.code)[0])
        # In "can I use break?" the word is no code of theirs.
        return code in self._their_lines if code.isalnum() else code in self._theirs

    def _broken_in(self, snippet: Snippet) -> set[str]:
        if snippet not in self._read:
            signs = {entry: signs_of(entry, snippet.language) for entry in self._entries}
            wanted = frozenset().union(*signs.values())
            uses = (use for use in (_uses(snippet) if wanted else ()) if use.sign in wanted)
            shown = {use.sign for use in uses if not self._is_quoted(use)}
            self._read[snippet] = {entry for entry in signs if signs[entry] & shown}
        return self._read[snippet]

    def broken_by(self, reply: str) -> list[str]:
        """In the instructor's words and order."""
        snippets = snippets_in(reply, self._language) if self._entries else ()
        broken = {entry for snippet in snippets for entry in self._broken_in(snippet)}
        return [entry for entry in self._entries if entry in broken]
