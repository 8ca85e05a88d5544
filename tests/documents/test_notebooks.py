import json

import pytest

from tests.documents.files import notebook, read, refusal

BASE64 = "iVBORw0K" * 100


def code(*outputs, source="run()"):
    return {"cell_type": "code", "source": source, "outputs": outputs}


def display(**forms):
    return {"output_type": "display_data", "data": {k.replace("_", "/"): v for k, v in forms.items()}}


def output_of(*outputs):
    return read(notebook(code(*outputs))).text.partition("```text\n")[2].removesuffix("\n```")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cells_keep_their_numbers_and_the_kernels_language(encoding):
    cells = {"cell_type": "markdown", "source": ["# Lab\n", "Sum"]}, code(source=""), code(source=["x <- 1"])
    document = read(notebook(*cells, kernelspec={"language": "R"}).decode().encode(encoding), "lab.txt")
    assert (document.kind, document.language) == ("notebook", "r")
    assert document.text == "[cell 1]\n# Lab\nSum\n\n[cell 3]\n```r\nx <- 1\n```"


def test_format_3_is_read():
    outputs = [{"output_type": "pyout", "text": ["2"]}, {"output_type": "display_data", "png": BASE64}]
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["Sums"]},
        {"cell_type": "code", "language": "python", "input": ["1 + 1"], "outputs": outputs},
    ]
    document = read(json.dumps({"metadata": {}, "nbformat": 3, "worksheets": [{"cells": cells}]}).encode())
    assert [part.text for part in document.parts] == [
        "## Sums",
        "```python\n1 + 1\n```\nOutput:\n```text\n2\n(a picture, left out)\n```",
    ]


def test_an_error_is_given_once_without_colours():
    error = {"output_type": "error", "ename": "KeyError", "evalue": "'a'"}
    assert output_of(error | {"traceback": ["\x1b[0;31mKeyError\x1b[0m: 'a'"]}) == "KeyError: 'a'"
    assert output_of(error | {"traceback": ["1. f()"]}) == "1. f()\nKeyError: 'a'"


def test_no_base64_is_kept_wherever_it_is():
    address = f"data:image/png;base64,{BASE64}"
    prose = {
        "cell_type": "markdown",
        "source": f"![a]({address})",
        "attachments": {"b": {"image/png": BASE64}},
    }
    page = f"<style>p {{}}</style><script>'{BASE64}'</script><p>Done</p><img src='{address}'>"
    html = display(text_html=page, text_plain="<IPython.core.display.HTML object>")
    document = read(notebook(prose, code(display(image_png=BASE64), html, display(text_plain=address))))
    assert "iVBOR" not in document.text
    assert "\nDone(a picture, left out)\n" in document.text
    assert document.warnings == ("2 pictures in it were left out.",)


def test_long_output_keeps_its_ends_and_a_progress_bar_its_last_state():
    streams = [{"output_type": "stream", "text": text} for text in ("1%", "\r100%\r\n", "x\n" * 9000, "end")]
    output = output_of(*streams)
    assert output.startswith("100%\nx\n") and output.endswith("x\nend")
    assert "14,008 characters left out" in output and len(output) < 4100


def test_a_broken_notebook_is_refused_and_other_json_is_text():
    assert refusal(notebook(code(display(image_png=BASE64)))[:-200]).startswith("damaged: This notebook")
    assert read(b'{"cells": [[0, 1], [1, 0]]}').kind == "text"
