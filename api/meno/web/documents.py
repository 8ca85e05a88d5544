"""Problems and the brief as JSON."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby

from meno.ledger.records import Exchange, Problem
from meno.memory.documents import Document, memory_document, plain
from meno.search.parts import parts_of
from meno.tutor.templates import TEMPLATES
from meno.web.rendering.markdown import render_question

_UNSHOWN = ("struggled", "done", "plans", "reflected", "corrected")


def problem_document(problem: Problem) -> Document:
    shown = {name: value for name, value in vars(problem).items() if name not in _UNSHOWN}
    return plain(shown | {"by_model": bool(problem.reflected), "corrected": sorted(problem.corrected)})


def problem_heading(problem: Problem) -> Document:
    return {"id": problem.id, "title": problem.title, "outcome": problem.outcome}


def problem_title(exchange: Exchange, problems: Mapping[str, Problem]) -> Document:
    return {"problem_title": problems[exchange.problem].title if exchange.problem in problems else None}


def _rendered(text: str, language: str, sources: Sequence[str]) -> str:
    """A summary has no fences, so a line is shown as code if it was code where it came from."""
    if "```" in text:
        return render_question(text)
    parts = [parts_of(source) for source in (text, *sources)]
    code = {line.strip() for part in parts for line in f"{part.code}\n{part.output}".splitlines()}
    fenced: list[str] = []
    lines = [line for line in text.splitlines() if line.strip()]
    for is_code, run in groupby(lines, lambda line: line.strip() in code):
        block = "\n".join(run)
        fenced.append(f"```{language}\n{block}\n```" if is_code else block)
    return render_question("\n".join(fenced))


def problem_detail(problem: Problem, members: Sequence[Exchange]) -> Document:
    sources = [*(e.question for e in members[:3]), *(e.answer for e in members if e.id == problem.fix_id)]
    shown = {
        f"{name}_html": _rendered(getattr(problem, name), problem.language.replace("`", ""), sources)
        for name in ("task", "cause", "fix")
    }
    return problem_document(problem) | shown | {"exchanges": list(map(memory_document, members))}


def brief_parts(text: str, moment: datetime) -> list[Document]:
    """Read back from the text itself, so that a page cannot show more or less than the tutor is told."""
    wording = vars(TEMPLATES.get_template("brief.txt").make_module({"now": moment}))
    names = {heading: name for name, heading in wording.items() if isinstance(heading, str)}
    parts: list[Document] = []
    for line in text.splitlines():
        if line.startswith("> ") and parts:
            parts[-1]["lines"].append(line.removeprefix("> "))
        else:
            parts.append({"name": names.get(line, ""), "heading": line, "lines": []})
    return parts
