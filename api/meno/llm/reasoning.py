"""Separates an answer from the reasoning that some models write into it."""

import re
from itertools import chain

from meno.llm.protocol import Retract, Text

_NAMES = ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")
# In the format of gpt-oss, each part of a reply is a channel, and the answer is in the final one.
_FINAL, _MESSAGE, _END, _SPEAKER = "<|channel|>final", "<|message|>", "<|end|>", "<|start|>assistant"
# The same, from a server that drops the marks and leaves their words: `analysisThey want…assistantfinalWhich…`.
_BARE_ANALYSIS = "analysis"
# What opens reasoning, and what closes it.
_CLOSING_TAG = {
    **{f"<{name}>": f"</{name}>" for each in _NAMES for name in (each, each.title(), each.upper())},
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>": "<channel|>",
    "<unused94>": "<unused95>",
    "<|channel|>analysis": _FINAL,
    "<|channel|>commentary": _FINAL,
    _BARE_ANALYSIS: "assistantfinal",
}
_CLOSING_TAGS = frozenset(_CLOSING_TAG.values())
# What may stand before an answer, and what may then follow it.
_FRAMES = {
    _SPEAKER: (),
    "<|constrain|>json": (),
    _MESSAGE: (_END, "<|return|>", _SPEAKER, _FINAL, _MESSAGE),
    "<|begin_of_solution|>": ("<|end_of_solution|>",),
    "<|START_RESPONSE|>": ("<|END_RESPONSE|>",),
    "<answer>": ("</answer>",),
    "<response>": ("</response>",),
}
# These could be the answer's own XML, unless reasoning came first.
_PLAIN_FRAMES = ("<answer>", "<response>")
_MARKS = {*_CLOSING_TAG, *_CLOSING_TAGS, *_FRAMES, *chain(*_FRAMES.values())}
# None is the start of another.
_TAGS = tuple(tag for tag in _MARKS if not tag.isalpha())
_LONGEST_TAG = max(map(len, _MARKS))
_TAG_STARTS = frozenset(tag[0] for tag in _TAGS)
_MARKER_RUN = re.compile(r"`+|~+")
_PLAIN_RUN = re.compile(f"[^`~\n{re.escape(''.join(_TAG_STARTS))}]+")
_LINE_OPENING = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?")
# Inside a line, an opening tag before one of these is a word of the sentence.
_AFTER_A_MENTION = frozenset(" .,;:?!)'\"…”")
_MID_SENTENCE = re.compile(r"\w [(\"'“]?\Z")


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
        # How much of the unread text is known not to hold that tag.
        self._searched = 0
        # Then it is reasoning only if it is closed.
        self._opened_in_doubt = False
        # Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
        self._may_have_begun_in_reasoning = True
        self._frame_ends: tuple[str, ...] = ()

    def feed(self, text: str) -> list[Text | Retract]:
        self._unread += text
        return self._read(final=False)

    def finish(self) -> list[Text | Retract]:
        events = self._read(final=True)
        if self._awaited_tag and self._opened_in_doubt:
            self.has_answer = True
            events.append(Text(self._unread))
        return events

    def _read(self, final: bool) -> list[Text | Retract]:
        events: list[Text | Retract] = []
        shown: list[str] = []
        text, at = self._unread, 0
        while at < len(text):
            if self._awaited_tag:
                if (end := self._end_of_reasoning(text, at, final)) is None:
                    break
                at, self._awaited_tag, self._searched = end, "", 0
                continue
            piece = self._next_piece(text, at, final)
            if piece is None:
                break
            following = text[at + len(piece) : at + len(piece) + 1]
            is_tag = piece in _MARKS and not self._code.in_code and not (self.has_answer and piece.isalpha())
            if is_tag and piece in _CLOSING_TAG and self._opens_reasoning(piece, following):
                continue
            at += len(piece)
            if is_tag and piece in _CLOSING_TAGS and self._closes_reasoning(following):
                events, shown = [Retract()] if self.has_answer else events, []
                self.has_answer = self._may_have_begun_in_reasoning = False
                self._code = _CodeTracker()
            elif not self._is_frame(piece, following) and (self.has_answer or not piece.isspace()):
                self.has_answer = True
                self._code.read(piece)
                shown.append(piece)
        self._unread = text[at:]
        return [*events, Text("".join(shown))] if shown else events

    def _end_of_reasoning(self, text: str, at: int, final: bool) -> int | None:
        """Reasoning about a question on these tags may quote the closing one between backticks."""
        start = at + self._searched
        while (start := text.find(self._awaited_tag, start)) >= 0:
            end = start + len(self._awaited_tag)
            if text[start - 1] != "`" or (text[end] != "`" if end < len(text) else final):
                return end
            start = end
        self._searched = max(0, len(text) - at - _LONGEST_TAG)
        return None

    def _next_piece(self, text: str, at: int, final: bool) -> str | None:
        """A tag, a run of code markers or some plain text; None when more text must decide."""
        if self.has_answer and (plain := _PLAIN_RUN.match(text, at)):
            return plain[0]
        if run := _MARKER_RUN.match(text, at):
            return run[0] if final or run.end() < len(text) else None
        if text[at] in _TAG_STARTS:
            tags = self._frame_ends if self._code.in_code else _TAGS
        else:
            tags = (_BARE_ANALYSIS,) if self._may_have_begun_in_reasoning and not self.has_answer else ()
        for tag in tags:
            if not final and len(text) - at <= len(tag) and tag.startswith(text[at:]):
                return None
            if text.startswith(tag, at):
                return tag
        return text[at]

    def _is_a_word_of_a_sentence(self, following: str) -> bool:
        is_apart = following in _AFTER_A_MENTION or following == "<"
        return is_apart and bool(_MID_SENTENCE.search(self._code.line[-3:]))

    def _opens_reasoning(self, tag: str, following: str) -> bool:
        if tag == _BARE_ANALYSIS and not following.isupper():
            return False
        self._may_have_begun_in_reasoning = False
        inside_a_line = bool(self._code.line.strip())
        if (inside_a_line and following in _AFTER_A_MENTION) or self._is_a_word_of_a_sentence(following):
            return False
        self._awaited_tag, self._opened_in_doubt = _CLOSING_TAG[tag], inside_a_line or tag == _BARE_ANALYSIS
        return True

    def _closes_reasoning(self, following: str) -> bool:
        if not self.has_answer:
            return True
        return self._may_have_begun_in_reasoning and not self._is_a_word_of_a_sentence(following)

    def _is_frame(self, piece: str, following: str) -> bool:
        if not self.has_answer and piece in _FRAMES:
            if piece in _PLAIN_FRAMES and self._may_have_begun_in_reasoning:
                return False
            self._frame_ends = _FRAMES[piece] or self._frame_ends
            return True
        if piece not in self._frame_ends:
            return False
        return not following if self._code.in_code else following not in _AFTER_A_MENTION
