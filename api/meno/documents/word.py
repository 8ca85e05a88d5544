"""A Word document's text, by heading. It has no pages until Word lays it out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import groupby

from docx.opc.package import OpcPackage
from docx.oxml.parser import parse_xml

from meno.documents.collecting import collect, pictures_left_out, warned
from meno.documents.notation import counted, raised, table
from meno.documents.office_xml import Element, attribute, children, formula, tag
from meno.documents.records import Document, Limits, Part, UnreadableError

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_LINK = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, and text that tracked changes have removed.
_SKIPPED = {"pPr", "rPr", "sdtPr", "del", "moveFrom"}
_NOTES = ("footnote", "endnote", "comment")
# Word's Tab key indents a paragraph by 720 twentieths of a point, which is written as four spaces.
_TWIPS_IN_A_SPACE = 180
_MOST_SPACES = 80
# Styles may be based on one another in a circle.
_DEEPEST_STYLE = 12


def read(file: BytesIO, limits: Limits) -> Document:
    reader = _Reader(file)
    withheld = not limits.private_notes and reader.drop_comments()
    document = replace(collect("docx", reader.sections(), limits), withheld=withheld)
    if reader.pictures and not document.parts:
        raise UnreadableError(
            "scan", "This document has only pictures, not text. Take a screenshot, or type the text."
        )
    return warned(document, pictures_left_out(reader.pictures))


def _within(element: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of these names, through wrappers such as content controls."""
    for child in children(element):
        if tag(child) in names:
            yield child
        elif tag(child) not in _SKIPPED:
            yield from _within(child, *names)


class _Reader:
    def __init__(self, file: BytesIO) -> None:
        # Through the package, which also opens templates and documents with macros.
        self._part = OpcPackage.open(file).main_document_part
        self._styles = self._listed("styles", "style", "styleId")
        self._lists = self._listed("numbering", "num", "numId")
        self._list_styles = self._listed("numbering", "abstractNum", "abstractNumId")
        self._notes = {f"{note}Reference": self._listed(f"{note}s", note, "id") for note in _NOTES}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._started: set[str] = set()
        self._boxes: list[str] = []
        self.pictures = 0

    def drop_comments(self) -> bool:
        """Whether there were any."""
        comments, self._notes["commentReference"] = self._notes["commentReference"], {}
        return bool(comments)

    def sections(self) -> Iterator[Part]:
        place = ""
        lines: list[str] = []
        for block in _within(self._root(self._part), "p", "tbl"):
            text = self._block(block)
            if text.strip() and (level := self._heading_level(block)):
                yield Part(place, "\n".join(lines))
                place, lines = text.strip().partition("\n")[0], [f"{'#' * level} {text.strip()}"]
            elif text.strip() or any(line.strip() for line in lines[-2:]):
                lines.append(text)
        yield Part(place, "\n".join(lines))

    @staticmethod
    def _root(part: Element) -> Element:
        return part.element if hasattr(part, "element") else parse_xml(part.blob)

    def _listed(self, part: str, name: str, key: str) -> dict[str | None, Element]:
        return {
            element.get(_W + key): element
            for related in self._part.rels.values()
            if related.reltype.endswith(f"/{part}")
            for element in self._root(related.target_part).iterfind(_W + name)
        }

    def _setting(self, paragraph: Element, path: str, name: str = "val") -> str | None:
        """The paragraph's own, or else its style's."""
        source, style = paragraph, attribute(paragraph, "pPr/pStyle")
        for _ in range(_DEEPEST_STYLE):
            value = attribute(source, path, name)
            if value is not None or style not in self._styles:
                return value
            source = self._styles[style]
            style = attribute(source, "basedOn")
        return None

    def _heading_level(self, block: Element) -> int:
        # A built-in style keeps its English name in every language.
        style = (self._setting(block, "name") or "").lower()
        if named := re.fullmatch(r"heading (\d)|title", style):
            return int(named[1] or 1)
        # Level 9 is body text.
        return (int(self._setting(block, "pPr/outlineLvl") or 9) + 1) % 10

    def _blocks(self, element: Element) -> str:
        return "\n".join(map(self._block, _within(element, "p", "tbl"))).strip("\n")

    def _block(self, block: Element) -> str:
        if tag(block) == "tbl":
            return table(
                [[self._blocks(cell) for cell in _within(row, "tc")] for row in _within(block, "tr")]
            )
        outer_boxes, self._boxes = self._boxes, []
        text = self._inline(block).replace("\xa0", " ")
        boxes, self._boxes = self._boxes, outer_boxes
        marker = self._list_marker(block)
        if not text.strip():
            return "\n".join(boxes)
        if marker:
            return "\n".join([marker + text.replace("\n", "\n" + " " * len(marker)), *boxes])
        left = self._indent(block, "left") or self._indent(block, "start")
        first = left + self._indent(block, "firstLine") - self._indent(block, "hanging")
        return "\n".join([" " * first + text.replace("\n", "\n" + " " * left), *boxes])

    def _indent(self, paragraph: Element, side: str) -> int:
        twips = re.fullmatch(r"-?\d+(\.\d+)?", self._setting(paragraph, "pPr/ind", side) or "")
        return min(_MOST_SPACES, round(float(twips[0]) / _TWIPS_IN_A_SPACE)) if twips else 0

    def _inline(self, element: Element) -> str:
        pieces = []
        for is_raised, runs in groupby(
            (child for child in children(element) if tag(child) not in _SKIPPED),
            lambda run: tag(run) == "r" and attribute(run, "rPr/vertAlign") == "superscript",
        ):
            text = "".join(map(self._piece, runs))
            pieces.append(raised(text) if is_raised and not text.startswith(" [") else text)
        return "".join(pieces)

    def _piece(self, element: Element) -> str:
        name = tag(element)
        if name == "t":
            return element.text or ""
        if name == "oMath":
            return formula(element)
        if name == "txbxContent":
            self._boxes.append(self._blocks(element))
            return ""
        if name in self._notes:
            # Taken out, so that a note that refers to itself comes to an end.
            note = self._notes[name].pop(element.get(_W + "id"), None)
            return (
                "" if note is None else f" [{name.removesuffix('Reference')}: {self._blocks(note).strip()}]"
            )
        self.pictures += name in ("pic", "imagedata", "chart", "relIds")
        text = _CHARACTERS.get(name) or self._inline(element)
        link = self._part.rels.get(element.get(_LINK)) if name == "hyperlink" else None
        if link and link.reltype.endswith("/hyperlink") and text.strip() not in link.target_ref:
            return f"{text} ({link.target_ref})"
        return text

    def _list_marker(self, paragraph: Element) -> str:
        """Such as "- " or "2.1 ", indented to its depth. Word stores no numbers, so they are counted."""
        list_id = self._setting(paragraph, "pPr/numPr/numId")
        if list_id is None or list_id not in self._lists:
            return ""
        style_id = attribute(self._lists[list_id], "abstractNumId") or ""
        levels = {
            int(level.get(_W + "ilvl")): level
            for level in _within(self._list_styles.get(style_id, ()), "lvl")
        }
        depth = min(8, int(self._setting(paragraph, "pPr/numPr/ilvl") or 0))
        if depth not in levels or attribute(levels[depth], "numFmt") == "bullet":
            return "  " * depth + "- "

        # Lists of one style share their count, unless one says that it starts again.
        counts = self._counts[style_id]
        if list_id not in self._started:
            self._started.add(list_id)
            for override in self._lists[list_id].iterfind(_W + "lvlOverride"):
                if start := attribute(override, "startOverride"):
                    counts[int(override.get(_W + "ilvl"))] = int(start) - 1
        counts[depth] = counts[depth] + 1 if depth in counts else int(attribute(levels[depth], "start") or 1)
        for deeper in range(depth + 1, 9):
            counts.pop(deeper, None)

        label = attribute(levels[depth], "lvlText") or ""
        for index, level in levels.items():
            label = label.replace(
                f"%{index + 1}", counted(counts.get(index, 1), attribute(level, "numFmt") or "")
            )
        return f"{'  ' * depth}{label} " if label else ""
