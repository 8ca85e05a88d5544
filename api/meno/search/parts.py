"""Takes a message apart: the learner's own words, their code, and what it printed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from meno.core.attachments import DOCUMENT, NOTEBOOK, PICTURE, PLACE, Attached, attached_among
from meno.search.once import once

# What the scratchpad writes around a run (static/js/runner/report.js). It is the same for every program.
_BOILERPLATE = re.compile(
    r"^(?:I ran this \w+ code in the scratchpad:|This is what really happened\b.{0,30}"
    r"|(?:It ran to the end|It ended with that error|I stopped it before it had finished|It was stopped after "
    r".{1,40}|The interpreter itself crashed|I am stepping through it)\. Help me understand .{1,40})\r?$\n*",
    re.M,
)
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,}+)\s*(\S*)")
_FILE = r"[\w-]{1,60}\.(?:py|ipynb|m?js|jsx|tsx?|java|c|h|cpp|hpp|cs|go|rs|rb|php|kt|swift|sql|html|css|csv|json|txt)"
FILE_NAME = re.compile(rf"(?<![\w.-]){_FILE}\b(?!\()")
_FILE_LABEL = re.compile(rf"[#*`\s]*(?:[\w./ -]{{0,80}}/)?({_FILE})[:*`\s]*")
_OUTPUT_LANGUAGES = ("text", "txt", "output", "console", "pytb")
_OUTPUT_LINE = re.compile(
    r"\s*(?:Traceback \(most|File [\"'].*, line \d|at \S+ \(|(?:Uncaught )?(?:\w+\.)*\w+(?:Error|Exception): "
    r"|[~^]+\s*$)"
)
# Stricter than a keyword at the start, because terse learners write "return what?" and "from the top".
_CODE_LINE = re.compile(
    r"(?:\t| {2})\s*\S|[})\]]|>>>|//|/\*|#include|@\w+$|.*[{};]\s*$"
    r"|(?:def|class|for|while|if|elif|else|try|except|with)\b.*:\s*(?:#.*)?$|def \w+\(|function\b ?\w*\("
    r"|(?:const|let|var) \w+ ?=|import [\w.]+(?: as \w+)?$|from [\w.]+ import |assert \w+\("
    r"|[\w.\[\]'\"]+ ?[-+*/]?= ?(?:\S+|.*[\])'\"]|\S+(?: [-+*/%]+ \S+)+)\s*$|[\w.]+\(.*\)\s*$"
)
_LINE_CHARS = 300
# Three plain words in a row, or an item of a list.
_SENTENCE = re.compile(
    r"(?!(?:for|if|elif|while|from|with|public|private|static|using) )"
    r"(?:[^\W\d_]+[,']? ){3}(?!=)|\s*(?:[-*]|\d+[.)]) \w+ \w"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)(?<!e\.g\.)\s+|(?<=[。！？])|\n")
_INLINE_CODE = re.compile(
    r"(`[\w.]+(?:\(\))?`)|`[^`]*`|(?<!\S)(?:\S+(?: [=%*+<>/!]{1,3} \S+)+|\S*\w(?:\([^)]|[\[=])\S*)"
)


@dataclass(frozen=True)
class Parts:
    prose: str
    # Fenced or bare.
    code: str
    # Tracebacks, and fenced text.
    output: str
    # The names that stand above fenced blocks.
    files: tuple[str, ...]
    # The text of attached documents. It is what the message is about, but not what the learner says.
    material: str = ""


def is_code_line(line: str) -> bool:
    return bool(_CODE_LINE.match(line[:_LINE_CHARS]))


def is_output_line(line: str) -> bool:
    return bool(_OUTPUT_LINE.match(line[:_LINE_CHARS]))


def without_boilerplate(text: str) -> str:
    return _BOILERPLATE.sub("", text)


def _fenced(lines: Iterator[str], marks: str) -> Iterator[str]:
    for line in lines:
        if line.strip().startswith(marks) and not line.strip().strip(marks[0]):
            return
        yield line


def _cells_of(notebook: Attached) -> list[int]:
    """The numbers of its lines that are code or output, with their fences."""
    return [n for block in blocks_of(notebook.lines) if block.span != block.content for n in block.span]


def _work_in(notebook: Attached) -> list[str]:
    return [notebook.lines[number] for number in _cells_of(notebook)]


def _text_in(one: Attached) -> list[str]:
    cells = set() if one.label == DOCUMENT else set(_cells_of(one))
    return [
        line
        for n, line in enumerate(one.lines)
        if line.strip() and n not in cells and not PLACE.fullmatch(line)
    ]


@once
def parts_of(message: str) -> Parts:
    prose: list[str] = []
    code: list[str] = []
    output: list[str] = []
    files: list[str] = []
    material: list[str] = []
    every, in_traceback = without_boilerplate(message).strip().splitlines(), False
    for one in reversed(list(attached_among(every))):
        if one.is_source:
            del every[one.span.start]
            files.insert(0, one.name)
            continue
        every[one.span.start : one.span.stop] = _work_in(one) if one.label == NOTEBOOK else []
        material[:0] = [] if one.label == PICTURE else _text_in(one)
    lines = iter(every)
    for line in lines:
        if fence := _FENCE.match(line):
            if prose and (label := _FILE_LABEL.fullmatch(prose[-1][:_LINE_CHARS])):
                files.append(label[1])
                prose.pop()
            block = list(_fenced(lines, fence[1]))
            printed = fence[2].lower() in _OUTPUT_LANGUAGES or (block and _OUTPUT_LINE.match(block[0]))
            (output if printed else code).extend(block)
        elif _OUTPUT_LINE.match(line[:_LINE_CHARS]) or (in_traceback and line.startswith(" ")):
            output.append(line)
            in_traceback = line.lstrip().startswith(("Traceback", "File ")) or (
                in_traceback and line[0] == " "
            )
        elif line.strip():
            (code if is_code_line(line) else prose).append(line)
            in_traceback = False
    names = tuple(dict.fromkeys(files))
    return Parts("\n".join(prose), "\n".join(code), "\n".join(output), names, "\n".join(material))


@dataclass(frozen=True)
class Block:
    """A stretch of code or output, by its line numbers."""

    # With its fences, and without.
    span: range
    content: range
    # What the fence says that it is.
    label: str = ""
    is_output: bool = False
    # Its name is then on the line above `span`.
    attached: Attached | None = None


def _bare_block(lines: Sequence[str], start: int, stop: int) -> Block:
    """It runs on over blank lines, comments, docstrings and a stray line, up to a sentence or a traceback."""
    end, strays, in_string = start + 1, 0, False
    for number in range(start, stop):
        line = lines[number][:_LINE_CHARS]
        if _FENCE.match(line) or (line.startswith("Traceback") and not in_string):
            break
        quotes = line.count('"""') + line.count("'''")
        if in_string or quotes or _CODE_LINE.match(line):
            end, strays = number + 1, 0
        elif line.strip() and not line.startswith(("#", "--")):
            strays += 1
            if strays > 2 or _SENTENCE.match(line) or _FILE_LABEL.fullmatch(line):
                break
        in_string ^= bool(quotes % 2)
    return Block(range(start, end), range(start, end))


def blocks_of(lines: Sequence[str]) -> Iterator[Block]:
    """Where a message's code stands, fenced or bare. Bare tracebacks are passed over."""
    start = 0
    for one in attached_among(lines):
        yield from _typed_blocks(lines, start, one.span.start)
        first, start = one.span.start + 2, one.span.stop
        printed = one.label in _OUTPUT_LANGUAGES or bool(one.lines and _OUTPUT_LINE.match(one.lines[0]))
        # What is no source file is no program either, so it is passed over wherever output is.
        content = range(first, first + len(one.lines))
        yield Block(range(first - 1, start), content, one.label, printed or not one.is_source, one)
    yield from _typed_blocks(lines, start, len(lines))


def _typed_blocks(lines: Sequence[str], number: int, stop: int) -> Iterator[Block]:
    in_traceback = False
    while number < stop:
        line = lines[number][:_LINE_CHARS]
        in_traceback = bool(_OUTPUT_LINE.match(line)) or (in_traceback and line.startswith(" "))
        if fence := _FENCE.match(line):
            rest = (lines[later] for later in range(number + 1, stop))
            content = range(number + 1, number + 1 + sum(1 for _ in _fenced(rest, fence[1])))
            label = fence[2].lower()
            printed = label in _OUTPUT_LANGUAGES or bool(content and _OUTPUT_LINE.match(lines[content[0]]))
            block = Block(range(number, min(stop, content.stop + 1)), content, label, printed)
        elif not in_traceback and _CODE_LINE.match(line) and not _SENTENCE.match(line):
            block = _bare_block(lines, number, stop)
        else:
            number += 1
            continue
        yield block
        number = block.span.stop


def sentences(prose: str) -> list[str]:
    return [found for sentence in _SENTENCE_END.split(prose) if (found := sentence.strip())]


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def without_code(text: str) -> str:
    """Its sentences, in which only names are left of any code."""
    return _INLINE_CODE.sub(lambda found: found[1] or "…", parts_of(text).prose)
