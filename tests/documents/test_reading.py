"""Reading through the child process."""

import subprocess

import docx
import PIL.Image
import pytest

from meno.documents import BusyError, Limits, UnreadableError, read_file, reading
from tests.documents.files import SCAN, pdf, png, read, saved, shown, unzipped, zipped

PDF = pdf(shown(50, 700, "Sum the even numbers."), SCAN)


@pytest.fixture
def children(monkeypatch):
    """Each child that is started, with its environment."""
    started = []

    class Watched(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append((self, options["env"]))

    monkeypatch.setattr(subprocess, "Popen", Watched)
    return started


def refused(content, **limits):
    with pytest.raises(UnreadableError) as caught:
        read_file("file", content, Limits(**limits))
    return f"{caught.value.reason}: {caught.value}"


@pytest.mark.parametrize("content", [PDF, png(), "größe = 1\n".encode() * 15_000], ids=["pdf", "png", "text"])
def test_the_child_gives_the_readers_result_and_is_told_no_secret(content, children, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert read_file("größe\n\udc80.py", content) == read(content, "a.py")
    [(_, environment)] = children
    assert set(environment) <= {"LD_LIBRARY_PATH"}


def test_a_refusal_keeps_its_reason():
    assert refused(pdf(SCAN)).startswith("scan: This PDF is a scan")
    assert "larger than the 1 MB" in refused(bytes(2**20 + 1), file_bytes=2**20)


def test_a_child_out_of_time_is_ended_and_the_next_file_is_read(children):
    assert refused(PDF, seconds=0).startswith("too_complex: This file took more than")
    assert children[0][0].returncode is not None
    assert read_file("lab.pdf", PDF, Limits(wait_seconds=0)).kind == "pdf"


def test_a_file_that_needs_too_much_memory_is_not_called_damaged():
    assert "too many pixels" in refused(saved(PIL.Image.new("1", (8000, 8000)), "PNG"))
    files = unzipped(saved(docx.Document()))
    files["word/document.xml"] = files["word/document.xml"].replace(
        b"<w:body>", b"<w:body>" + b"<w:p/>" * 3_000_000
    )
    assert "too much memory" in refused(zipped(files))


def test_while_a_child_runs_another_waits_but_source_code_does_not():
    with reading._child_slot:
        with pytest.raises(BusyError):
            read_file("lab.pdf", PDF, Limits(wait_seconds=0))
        assert read_file("a.py", b"x = 1").text == "x = 1"
