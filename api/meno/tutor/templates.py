"""The wording of prompts, which is kept in the files of `prompts/`."""

from pathlib import Path

import jinja2


def quoted(text: str) -> str:
    """Every line is marked, so recalled text cannot step out of its quotation."""
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "prompts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["quoted"] = quoted


def render(name: str, **values: object) -> str:
    return TEMPLATES.get_template(f"{name}.txt").render(values).strip()
