"""The generated pages are current, and what the docs name exists."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

from scripts.reference_pages import pages

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted(ROOT.glob("docs/*.md"))


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "Run `make docs`."


def test_every_link_between_pages_leads_somewhere():
    markdown = MarkdownIt().enable("table").use(anchors_plugin, max_level=6)
    html = {page: markdown.render(page.read_text(encoding="utf-8")) for page in (README, *PAGES)}
    broken = []
    for page, text in html.items():
        for file, anchor in re.findall(r'<(?:a href|img src)="([^"#:]*)(?:#([^"]*))?"', text):
            target = (page.parent / file).resolve() if file else page
            if not target.exists() or (anchor and f'id="{anchor}"' not in html.get(target, "")):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_the_readme_links_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name}" not in README.read_text("utf-8")] == []
