"""Cuts a stream into lines and sentences, and releases those that the judge passes."""

import logging
import re

from meno.tutor.guard import syntax
from meno.tutor.guard.judge import REPLY_OPERATIONS, Judge

log = logging.getLogger(__name__)

_FENCE = re.compile(r"(`{3,}+|~{3,}+)\s*+([\w+#-]{0,20}+)")
_OUTPUT_LABELS = ("", "text", "txt", "plaintext", "output", "console", "none")


class StrictGuard:
    """Text comes out once it is known to be clean. After `caught`, nothing more does.

    Where a sentence ends depends on the characters alone, so chunking changes no decision.
    """

    def __init__(self, learner_text: str = "") -> None:
        self.caught = False
        self._learner_text = learner_text
        self._judge: Judge | None = None
        self._unit: list[str] = []
        self._held: list[str] = []
        self._fence = self._label = ""
        self._starts_line = True
        self._in_span = self._after_return = False

    def feed(self, text: str) -> str:
        shown = []
        for character in text:
            if self.caught:
                break
            second_half, self._after_return = self._after_return and character == "\n", character == "\r"
            if second_half:
                continue
            if character in "\r\n":
                self._unit.append("\n")
                shown.append(self._end_unit(ends_line=True))
                continue
            if self._sentence_ends_before(character):
                shown.append(self._end_unit(ends_line=False))
            if character == "`" and self._unit[-1:] != ["`"]:
                self._in_span = not self._in_span
            self._unit.append(character)
        return "".join(shown)

    def finish(self) -> str:
        shown = "" if self.caught else self._end_unit(ends_line=True)
        held, self._held = self._held, []
        return "" if self.caught else shown + "".join(held)

    def _sentence_ends_before(self, character: str) -> bool:
        if self._fence or self._in_span or len(self._unit) < 3:
            return False
        first, second, third = self._unit[-3:]
        spaced = third == " " and second in ".?!" and (first.isalpha() or first in "`)")
        return third in "。？！" or (spaced and character.isalpha() and not character.islower())

    def _end_unit(self, *, ends_line: bool) -> str:
        unit, self._unit, self._in_span = "".join(self._unit), [], False
        try:
            judge = self._judge = self._judge or Judge(self._learner_text)
            self._weigh(judge, unit, whole_line=self._starts_line and ends_line)
        except Exception as error:
            # The message could hold the text, so only its kind is logged.
            log.error("The strict guard failed with %s, and withheld the reply.", type(error).__name__)
            self.caught = True
            return ""
        self._starts_line = ends_line
        self.caught = judge.spent > REPLY_OPERATIONS
        self._held.append(unit)
        # Fragments may yet add up to a solution, so from the first one on, the reply waits for its end.
        if judge.has_seen_code or self._fence:
            return ""
        held, self._held = self._held, []
        return "".join(held)

    def _weigh(self, judge: Judge, unit: str, *, whole_line: bool) -> None:
        content = syntax.unmarked(unit)
        fence = _FENCE.fullmatch(content)
        if self._fence == "</pre>":
            judge.block_line(unit)
            self._fence = "" if "</pre>" in unit.lower() else self._fence
        elif self._fence:
            if fence and not fence[2] and fence[1].startswith(self._fence):
                self._fence = ""
            else:
                judge.block_line(unit, may_be_output=self._label in _OUTPUT_LABELS)
        elif fence:
            self._fence, self._label = fence[1], fence[2].lower()
        elif (start := unit.lower().find("<pre")) >= 0:
            judge.sentence(unit[:start], whole_line=False)
            judge.block_line(unit[start:])
            self._fence = "" if "</pre>" in unit.lower() else "</pre>"
        elif whole_line and _is_indented_code(unit, content):
            judge.block_line(unit, may_be_output=True)
        else:
            judge.sentence(unit, whole_line=whole_line)
            if content.count("```") == 1 and re.search(r"```[\w+#-]{0,20}+$", content):
                self._fence, self._label = "```", content.rpartition("`")[2].lower()


def _is_indented_code(line: str, content: str) -> bool:
    """Nested list items and their sentences are indented too."""
    if not line.lstrip(">").startswith(("    ", "\t")) or line.strip() != content or not content:
        return False
    if re.fullmatch(r"[a-z ]++", content) and {"the", "each", "every"} & set(content.split()):
        return False
    return not (content[-1] in ".?!。？！" or (content[0].isupper() and content.count(" ") > 2))
