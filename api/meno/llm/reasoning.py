"""Separates an answer from the reasoning that some models write into it."""

import re

from meno.llm.protocol import Retract, Text

_CLOSING_TAG = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
}
_TAGS = (*_CLOSING_TAG, *_CLOSING_TAG.values())
_TAG_STARTS = frozenset(tag[0] for tag in _TAGS)
_MARKER_RUN = re.compile(r"`+|~+")
_PLAIN_RUN = re.compile(f"[^`~\n{re.escape(''.join(_TAG_STARTS))}]+")
_LINE_OPENING = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?")
# Inside a line, an opening tag before one of these is a word of the sentence.
_AFTER_A_MENTION = " .,;:)'\"…"


class _CodeTracker:
    """Follows Markdown just far enough to know whether the next character is code."""

    def __init__(self) -> None:
        self.line = ""
        self._fence = ""
        self._span = ""
        self._fence_opened_here = False

    @property
    def in_code(self) -> bool:
        return bool(self._fence or self._span) or self.line.startswith(("    ", "\t"))

    def read(self, piece: str) -> None:
        """`piece` is a whole run of backticks or tildes, or has neither."""
        if piece == "\n":
            self.line, self._span, self._fence_opened_here = "", "", False
            return
        if piece[0] in "`~":
            self._read_marker(piece)
        self.line += piece

    def _read_marker(self, run: str) -> None:
        opens_line = len(run) >= 3 and _LINE_OPENING.fullmatch(self.line)
        if self._fence:
            if run.startswith(self._fence) and (opens_line or self._fence_opened_here):
                self._fence = ""
        elif opens_line:
            self._fence, self._fence_opened_here = run, True
        elif run == self._span:
            self._span = ""
        elif run[0] == "`" and not self._span:
            self._span = run


class ReasoningFilter:
    """Takes a reply in pieces. Where the pieces were cut makes no difference to the answer."""

    def __init__(self) -> None:
        self.has_answer = False
        self._unread = ""
        self._code = _CodeTracker()
        self._awaited_tag = ""
        self._opened_inside_a_line = False
        # Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
        self._may_have_begun_in_reasoning = True

    def feed(self, text: str) -> list[Text | Retract]:
        self._unread += text
        return self._read(final=False)

    def finish(self) -> list[Text | Retract]:
        if self._awaited_tag and self._opened_inside_a_line:
            # Never closed, so it was a mention after all.
            return [Text(self._unread)]
        return self._read(final=True)

    def _read(self, final: bool) -> list[Text | Retract]:
        events: list[Text | Retract] = []
        shown: list[str] = []
        text, at = self._unread, 0
        while at < len(text):
            if self._awaited_tag:
                end = text.find(self._awaited_tag, at)
                if end < 0:
                    break
                at, self._awaited_tag = end + len(self._awaited_tag), ""
                continue
            piece = self._next_piece(text, at, final)
            if piece is None:
                break
            if piece in _CLOSING_TAG and self._opens_reasoning(piece, text[at + len(piece) :][:1]):
                continue
            at += len(piece)
            if piece in _CLOSING_TAG.values() and (self._may_have_begun_in_reasoning or not self.has_answer):
                events, shown = [Retract()] if self.has_answer else events, []
                self.has_answer = self._may_have_begun_in_reasoning = False
                self._code = _CodeTracker()
            elif self.has_answer or not piece.isspace():
                self.has_answer = True
                self._code.read(piece)
                shown.append(piece)
        self._unread = text[at:]
        return [*events, Text("".join(shown))] if shown else events

    def _next_piece(self, text: str, at: int, final: bool) -> str | None:
        """A tag outside code, a run of code markers or some plain text; None when more text must decide."""
        if self.has_answer and (plain := _PLAIN_RUN.match(text, at)):
            return plain[0]
        if run := _MARKER_RUN.match(text, at):
            return run[0] if final or run.end() < len(text) else None
        if text[at] in _TAG_STARTS and not self._code.in_code:
            for tag in _TAGS:
                if not final and len(text) - at <= len(tag) and tag.startswith(text[at:]):
                    return None
                if text.startswith(tag, at):
                    return tag
        return text[at]

    def _opens_reasoning(self, tag: str, following: str) -> bool:
        self._may_have_begun_in_reasoning = False
        self._opened_inside_a_line = bool(self._code.line.strip())
        if self._opened_inside_a_line and following in _AFTER_A_MENTION:
            return False
        self._awaited_tag = _CLOSING_TAG[tag]
        return True
