"""Finds the files and programs in a conversation, and which of them are versions of one another."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from meno.core.attachments import PICTURE
from meno.search.parts import FILE_NAME, Block, blocks_of
from meno.search.subject import defined_in

# Without a name, fewer lines are a fragment that belongs to the sentence around it.
LEAST_LINES = 4
# The share of a program's lines, or of its functions, that its next version still has.
_SAME_LINES, _SAME_FUNCTIONS = 0.6, 0.7
# Each is compared with the later ones, so their number is bounded.
_MOST_FILES, _MOST_IN_A_MESSAGE = 100, 20
_LABEL = re.compile(r"[#*`\s]*((?:[\w./()-]+ ){0,2}[\w./()-]*\w\.[A-Za-z]\w{0,11})[*`]*:?[*`\s]*")
_COMMENT = re.compile(r'""".*?"""|\'\'\'.*?\'\'\'|/\*.*?\*/|^[ \t]*(?:#|//|--) [^\n]*', re.S | re.M)


@dataclass(frozen=True, eq=False)
class File:
    """One version, as it was attached or pasted."""

    # The position of its message in the conversation, and its lines there, with label and fences.
    turn: int
    span: range
    lines: Sequence[str]
    name: str = ""
    language: str = ""
    # Its name stands alone above it, as an attachment's does, so it is the whole file.
    attached: bool = False
    # Of an attachment that is read and never run, such as "PDF, pages 1-12 of 40". Empty for any other.
    document: str = ""

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def defined(self) -> frozenset[str]:
        return frozenset(() if self.document else defined_in(self.text)) - {"main", "Main", "__init__"}

    @cached_property
    def bare_lines(self) -> frozenset[str]:
        """Without spacing, and without those that every program has, such as `else:`."""
        return frozenset(bare for line in self.lines if len(bare := "".join(line.split())) > 5)

    def replaces(self, old: "File") -> bool:
        """One function that is pasted again does not replace the file that it came from."""
        if self.document or old.document:
            # Other pages of a document are no new version of it.
            return self.name == old.name and (self.document == old.document or " of " not in self.document)
        if self.name and old.name and (self.name != old.name or self.attached):
            return self.name == old.name
        if 2 * len(self.lines) < len(old.lines) and not (old.defined and self.defined >= old.defined):
            return False
        if self.name and old.name:
            return True
        if self.defined and old.defined:
            return len(self.defined & old.defined) >= _SAME_FUNCTIONS * len(old.defined)
        return len(self.bare_lines & old.bare_lines) >= max(1, _SAME_LINES * len(old.bare_lines))

    def comments_lost_in(self, new: "File") -> str:
        """A task is often set in the comments of starter code, which the learner then deletes."""
        return "\n".join(found for found in _COMMENT.findall(self.text[:6000]) if found not in new.text)


def _file(turn: int, lines: Sequence[str], block: Block) -> File:
    span, own = block.span, [lines[number] for number in block.content]
    if one := block.attached:
        document = "" if one.is_source else one.detail or one.label
        return File(turn, one.span, own, one.name, one.label, attached=True, document=document)
    above = lines[span.start - 1][:300] if span.start else ""
    mentioned = FILE_NAME.findall(above)
    label = _LABEL.fullmatch(above)
    # "my notes.txt:" may be a name or a phrase, so a label of several words stays in the message.
    if label and " " not in label[1]:
        return File(turn, range(span.start - 1, span.stop), own, label[1], block.label, attached=True)
    if own and own[0].startswith(("#", "//", "--", "/*")):
        mentioned = mentioned or FILE_NAME.findall(own[0][:80])
    name = mentioned[0] if len(mentioned) == 1 and not block.is_output else label[1] if label else ""
    return File(turn, span, own, name, block.label)


def files_in(message: str, turn: int = 0) -> Iterator[File]:
    lines = message.splitlines()
    blocks = (block for block in blocks_of(lines) if not (block.attached and block.label == PICTURE))
    every = ((_file(turn, lines, block), block.is_output) for block in blocks)
    files = (
        file
        for file, is_output in every
        if file.attached or (len(file.lines) >= LEAST_LINES and (file.name or not is_output))
    )
    return islice(files, _MOST_IN_A_MESSAGE)


def with_stand_ins(message: str, stand_ins: Mapping[File, str]) -> str:
    """The message, with other text in the place of some of its files."""
    if not stand_ins:
        return message
    lines = message.splitlines()
    for file in sorted(stand_ins, key=lambda file: -file.span.start):
        lines[file.span.start : file.span.stop] = [stand_ins[file]]
    return "\n".join(lines)


class Files:
    """Those of a conversation's messages, which are given oldest first."""

    def __init__(self, messages: Sequence[str]) -> None:
        every = [file for turn, message in enumerate(messages) for file in files_in(message, turn)]
        # The newest first.
        self.latest: list[File] = []
        self.next_version: dict[File, File] = {}
        self.by_turn: dict[int, list[File]] = {}
        later: list[File] = []
        for file in reversed(every):
            if newer := next((f for f in reversed(later) if f.turn > file.turn and f.replaces(file)), None):
                self.next_version[file] = newer
            elif len(self.latest) < _MOST_FILES:
                self.latest.append(file)
            else:
                continue
            later = [*(f for f in later if f is not newer or f in self.latest), file]
            self.by_turn.setdefault(file.turn, []).insert(0, file)

    def previous_version(self, file: File) -> File | None:
        return next((old for old, new in self.next_version.items() if new is file), None)

    def name_of(self, file: File) -> str:
        """A paste has the name of the file that it replaces."""
        version: File | None = file
        while version and not version.name:
            version = self.previous_version(version)
        return version.name if version else ""

    def rewritten_in(self, file: File) -> frozenset[str]:
        """Its functions that were pasted again, by themselves, later on."""
        later = (f for f in self.latest if f.turn > file.turn and f.name in ("", file.name))
        return frozenset(name for f in later for name in f.defined & file.defined)
