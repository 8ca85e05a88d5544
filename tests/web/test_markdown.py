import re
import time
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.web.rendering import highlighting
from meno.web.rendering.markdown import Patch, StreamRenderer, render_answer, render_question


class Outline(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.roots, self.depth = set(), [], 0, 0
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs
        self.roots += self.depth == 0
        self.depth += tag not in ("br", "hr")

    def handle_endtag(self, tag):
        self.depth -= 1


def text_of(html):
    return unescape(re.sub(r"<[^>]*>", "", html)).removesuffix("\n")


def stream(chunks):
    renderer, shown, text = StreamRenderer(), [], ""
    for chunk in chunks:
        text += chunk
        patch = renderer.update(text)
        assert patch.keep <= len(shown)
        shown = shown[: patch.keep] + patch.blocks
    return shown


@pytest.mark.parametrize(
    "question",
    ["$1 $HOME __init__ a * b * c List<String> &amp; `x`", "    if x:\n\treturn 1\n\n# not a heading"],
)
def test_a_question_is_shown_as_typed(question):
    assert text_of(render_question(question)) == question


def test_only_the_fenced_part_of_a_question_is_highlighted():
    html = render_question("Why *this*?\n```python\nif a < b:\n    pass\n```\nThanks")
    assert '<span class="k">if</span>' in html
    assert text_of(html) == "Why *this*?\nif a < b:\n    pass\nThanks"


def test_a_fence_on_one_line_of_a_question_loses_nothing():
    assert text_of(render_question("```print(1)``` fails")) == "```print(1)``` fails"


def test_code_inside_a_list_item_is_highlighted_and_escaped_once():
    html = render_answer("1. Try:\n\n   ```python\n   if a < b: pass\n   ```\n")
    assert re.search(r'<li>.*class="code-block".*<span class="o">&lt;</span>.*</li>', html, re.DOTALL)


def test_a_dunder_name_in_an_answer_keeps_its_underscores():
    assert render_answer("Call __init__ **first**") == "<p>Call __init__ <strong>first</strong></p>\n"


@pytest.mark.parametrize("render", [render_answer, render_question])
@pytest.mark.parametrize(
    "hostile",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1)) [b](JaVa&#115;cript:x) <javascript:alert(1)>",
        "[a](data:text/html,x) [b](/api/export) [c](//example.invalid)",
        '```"><script>x</script>\n</code><script>\n```',
    ],
)
def test_hostile_markup_is_inert(render, hostile):
    outline = Outline(render(hostile))
    assert outline.tags <= {"p", "div", "pre", "code"}
    assert {name for name, _ in outline.attributes} <= {"class", "data-language"}


def test_a_remote_image_becomes_a_link_that_tells_the_site_nothing():
    outline = Outline(render_answer("![cat](https://example.invalid/cat.png)"))
    assert outline.tags == {"p", "a"}
    assert ("rel", "noopener noreferrer") in outline.attributes


def test_table_cells_are_aligned_by_class():
    html = render_answer("| a | b |\n|:-:|--:|\n| 1 | 2 |")
    assert '<td class="align-right">' in html
    assert "style" not in html


def test_every_listed_language_is_highlighted_without_changing_the_code():
    code = '\n  x = f("a", 1) < 2\n\n\ty'
    for language in highlighting.LEXER_NAMES:
        assert text_of(render_answer(f"```{language}\n{code}\n```")) == code, language


def test_a_huge_block_is_shown_whole_but_plain():
    code = "x = 1\n" * 5000 + "y"
    html = render_answer(f"```python\n{code}\n```")
    assert "<span" not in html
    assert text_of(html) == code


def test_text_nested_too_deeply_is_shown_whole():
    assert "needle" in render_answer("> " * 100 + "needle")


HOSTILE_UNITS = {
    "brackets": "[",
    "links": "[a](",
    "emphasis": "*a _b ",
    "quotes": ">",
    "lists": "- ",
    "backticks": "`",
    "entities": "&#",
    "wide tables": "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n",
    "open formulas": "\\[\n",
    "java words": "```java\n" + ("a " * 190 + "\n") * 30 + "```\n",
    "c blanks": "```c\na" + (" " * 390 + "\n") * 30 + "!\n```\n",
    "c comments": "```c\n" + "int f /* (\n" * 1000 + "```\n",
}


@pytest.mark.parametrize("unit", HOSTILE_UNITS.values(), ids=HOSTILE_UNITS)
def test_hostile_text_takes_bounded_work(unit):
    text = (unit * (200_000 // len(unit) + 1))[:200_000]
    # CPU time, so that a busy machine cannot fail this.
    started = time.thread_time()
    assert len(render_answer(text) + render_question(text)) < 5_000_000
    assert time.thread_time() - started < 8


FRAGMENTS = [
    *["\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "word", "- ", "1. ", "2", "> ", "#", "# ", "---", "==="],
    *["```", "```python\n", "~~~", "a | b\n", "-|-", "|", "*", "`", "<b>", "[a](http://b)", "[a]: http://b"],
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_patches_add_up_to_the_whole_answer_one_element_each(text):
    shown = stream(text + "\n")
    assert "".join(shown) == render_answer(text + "\n")
    assert all(Outline(block).roots == 1 for block in shown)


def test_finished_blocks_are_not_sent_again():
    renderer = StreamRenderer()
    renderer.update("One\n\nTw")
    assert renderer.update("One\n\nTwo") == Patch(1, ["<p>Two</p>\n"])


def test_finished_code_is_not_highlighted_again_even_in_an_open_list(monkeypatch):
    lexed = []
    real = highlighting.get_lexer_by_name
    monkeypatch.setattr(
        highlighting, "get_lexer_by_name", lambda name, **options: lexed.append(name) or real(name, **options)
    )
    stream(["- a\n  ```python\n  x = 1\n  ```\n", *"- more\n\nand\n\nmore\n\nstill"])
    assert lexed == ["python"]


def test_a_text_that_starts_over_replaces_everything():
    renderer = StreamRenderer()
    renderer.update("a\n\nb\n\nc\n\nd")
    assert renderer.update("new") == Patch(0, ["<p>new</p>\n"])
