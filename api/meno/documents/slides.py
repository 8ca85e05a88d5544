"""A PowerPoint file's text, slide by slide, with the speaker's notes."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

from pptx.oxml import parse_xml
from pptx.package import Package

from meno.documents.collecting import collect, numbered, pictures_left_out, warned
from meno.documents.notation import counted, raised, table
from meno.documents.office_xml import Element, attribute, children, formula, tag
from meno.documents.records import Document, Limits, Part, UnreadableError

_TITLES = ("title", "ctrTitle")
# The date, the footer and the number, which every slide repeats.
_REPEATED = ("dt", "ftr", "hdr", "sldNum")
_BULLETS = ("buNone", "buChar", "buBlip", "buAutoNum")
# Half an inch is written as four spaces.
_EMU_IN_A_SPACE = 114_300
_MOST_SPACES = 80


def read(file: BytesIO, limits: Limits) -> Document:
    # Through the package, which also opens slide shows and templates.
    package: Any = Package.open(file)
    only_pictures: list[int] = []
    pictures, withheld = 0, False

    def slides() -> Iterator[Part]:
        nonlocal pictures, withheld
        for number, slide in enumerate(package.main_document_part.presentation.slides, 1):
            notes, is_hidden = _notes(slide), slide.element.get("show") in ("0", "false")
            if not limits.private_notes:
                withheld |= bool(notes) or is_hidden
                notes = ""
                if is_hidden:
                    continue
            text = _slide(slide, notes, is_hidden)
            drawn = sum(1 for _ in slide.element.iter("{*}pic", "{*}chart"))
            if drawn and not text:
                only_pictures.append(number)
            pictures += drawn
            yield Part(f"slide {number}", text, number)

    document = collect("pptx", slides(), limits)
    # Slides that a limit left unread may have notes too.
    document = replace(document, withheld=withheld or (document.cut and not limits.private_notes))
    if only_pictures and not document.parts:
        raise UnreadableError(
            "scan", "These slides have only pictures, not text. Take a screenshot of one, or type the text."
        )
    nothing_else = f"There is no text on {numbered('slide', only_pictures)}." if only_pictures else ""
    return warned(document, pictures_left_out(pictures), nothing_else)


def _notes(slide: Any) -> str:
    frame = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    return str(frame.text) if frame is not None and frame.text.strip() else ""


def _slide(slide: Any, notes: str, is_hidden: bool) -> str:
    blocks = [text for text in _shapes(slide.element.cSld.spTree, slide) if text.strip()]
    if notes:
        blocks.append(f"Speaker notes:\n{notes}")
    if blocks and is_hidden:
        blocks.insert(0, "(a hidden slide)")
    return "\n\n".join(blocks)


def _role(shape: Element) -> str | None:
    """A placeholder's type, or None for any other shape."""
    placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return None if placeholder is None else str(placeholder.get("type", "body"))


def _shapes(group: Element, slide: Any) -> Iterator[str]:
    """In the order in which PowerPoint reads them aloud. Its library's list of shapes lacks equations."""
    for shape in sorted(children(group), key=lambda shape: _role(shape) not in _TITLES):
        if tag(shape) == "grpSp":
            yield from _shapes(shape, slide)
        elif _role(shape) in _TITLES:
            title = " ".join(" ".join(map(_inline, shape.iterfind("{*}txBody/{*}p"))).split())
            yield title and f"# {title}"
        elif tag(shape) == "sp" and _role(shape) not in _REPEATED:
            yield _paragraphs(shape, _inherited_styles(shape, slide))
        elif diagram := attribute(shape, "graphic/graphicData/relIds", "dm"):
            # SmartArt keeps its text in a file of its own.
            points = map(_inline, parse_xml(slide.part.related_part(diagram).blob).iter("{*}p"))
            yield "\n".join(f"- {point}" for point in points if point.strip())
        else:
            yield table(
                [[_paragraphs(cell, []) for cell in row.iter("{*}tc")] for row in shape.iter("{*}tr")]
            )


def _inherited_styles(shape: Element, slide: Any) -> list[Element]:
    """Where a placeholder's bullets are set, if not on the slide: its layout, then the master."""
    if _role(shape) not in ("body", "obj"):
        return []
    index = attribute(shape, "nvSpPr/nvPr/ph", "idx")
    layout = slide.slide_layout
    models = (
        model for model in layout.element.iter("{*}sp") if attribute(model, "nvSpPr/nvPr/ph", "idx") == index
    )
    styles = [style for model in models for style in model.iter("{*}lstStyle")]
    return [*styles, *layout.slide_master.element.iter("{*}bodyStyle")]


def _paragraphs(holder: Element, inherited: list[Element]) -> str:
    styles = [*holder.iterfind("{*}txBody/{*}lstStyle"), *inherited]
    lines = []
    counts: dict[int, int] = {}
    for paragraph in holder.iterfind("{*}txBody/{*}p"):
        if not (text := _inline(paragraph)).strip():
            lines.append("")
            continue
        depth = min(8, int(attribute(paragraph, "pPr", "lvl") or 0))
        sources = [paragraph.find("{*}pPr"), *(style.find(f"{{*}}lvl{depth + 1}pPr") for style in styles)]
        bullet = next(
            (b for source in sources if source is not None for b in source if tag(b) in _BULLETS), None
        )
        kind = "buNone" if bullet is None else tag(bullet)
        counts = {level: count for level, count in counts.items() if level < depth + (kind == "buAutoNum")}
        if bullet is not None and kind == "buAutoNum":
            counts[depth] = counts.get(depth, int(bullet.get("startAt", 1)) - 1) + 1
            start = f"{'  ' * depth}{counted(counts[depth], bullet.get('type', ''))}. "
        elif kind == "buNone":
            # Code is indented by its level or by the ruler, as often as by spaces.
            ruler = sum(int(attribute(paragraph, "pPr", name) or 0) for name in ("marL", "indent"))
            start = " " * min(_MOST_SPACES, round(ruler / _EMU_IN_A_SPACE) or 4 * depth)
        else:
            start = "  " * depth + "- "
        lines.append(start + text.replace("\n", "\n" + " " * len(start)))
    return "\n".join(lines).strip("\n")


def _inline(paragraph: Element) -> str:
    pieces = []
    for run in children(paragraph):
        if tag(run) == "br":
            pieces.append("\n")
        elif tag(run) == "m":
            pieces += map(formula, run)
        else:
            text = run.findtext("{*}t") or ""
            # Raised by a share of the font's height, such as "30000" or "30%".
            height = attribute(run, "rPr", "baseline") or "0"
            pieces.append(text if height.startswith(("0", "-")) else raised(text))
    return "".join(pieces).replace("\xa0", " ")
