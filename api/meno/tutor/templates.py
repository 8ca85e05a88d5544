"""The wording of prompts, which is kept in the files of `prompts/`."""

import re
from pathlib import Path

import jinja2

MARK = "Meno's note:"
# The mark in any case, with anything but letters between its own, or in letters that look the same.
_LIKE_THE_MARK = re.compile(
    r"[\W_ʼ]*+".join(
        ["[mмｍ]", "[eеｅ]", "[nｎ]", "[oоοｏ]", "[sѕｓ]?", "[nｎ]", "[oоοｏ]", "[tтｔ]", "[eеｅ]"]
    )
    + r"s?\s*[:：]",
    re.I,
)


def unmarked(text: str) -> str:
    """Text that Meno did not write cannot carry its mark. What stands in is shorter, so the text still fits."""
    return _LIKE_THE_MARK.sub("(text):", text)


def noted(text: str) -> str:
    """Marks an inference or an instruction as Meno's own. What a learner wrote goes after it, `quoted`."""
    words = " ".join(unmarked(text).split())
    return words and f"[{MARK} {words}]"


def quoted(text: str) -> str:
    """Every line is marked, so recalled text cannot step out of its quotation."""
    return "\n".join(f"> {line}" for line in unmarked(text).splitlines() if line.strip())


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "prompts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(quoted=quoted, noted=noted)


def render(name: str, **values: object) -> str:
    return TEMPLATES.get_template(f"{name}.txt").render(values).strip()
