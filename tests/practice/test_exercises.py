"""The shipped exercises, the judges that run them, and an operator's own files."""

import shutil
from collections import Counter

import pytest

from meno.core.errors import SetupError
from meno.core.vocabulary import DIFFICULTIES
from meno.memory.curriculum import Curriculum
from meno.practice.catalogue import LANGUAGES, Catalogue, Exercise
from meno.practice.marking import behaviour, is_same_output, program_of
from tests.practice.verify import faults_in, judged
from tests.support.needs import program

NOT_RUN = {"version-control", "python-environments", "js-dom", "js-packages"}
OWN = """\
[Double-It]
kind = "Write"
title = "Größe"
level = "Beginner"
concepts = ["Functions"]
story = "Double it."
reference = '''
def double(n):
    return 2 * n
'''
tests = [{ call = "double(2)", gives = "4" }]
"""


@pytest.fixture(params=LANGUAGES)
def shipped(request):
    return Catalogue(Curriculum.load()).for_language(request.param)


def test_each_reference_passes_each_starter_and_wrong_answer_fails_and_predictions_are_true(shipped):
    if shipped[0].language == "javascript":
        program("node")
    assert faults_in(shipped) == []


def test_every_concept_that_can_be_run_every_kind_and_every_level_is_covered(shipped):
    language = shipped[0].language
    taught = {concept.id for concept in Curriculum.load().for_language(language)}
    assert len(shipped) >= {"python": 120, "javascript": 60}[language]
    assert {one.concepts[0] for one in shipped} == taught - NOT_RUN
    assert {name for one in shipped for name in one.concepts} <= taught
    assert set(Counter((one.kind, one.level) for one in shipped)) >= {
        (kind, level) for kind in ("write", "fix", "predict") for level in DIFFICULTIES
    } | {("order", "beginner")}
    assert [one.id for one in shipped if not (one.wrong and one.explanation)] == []


CASES = {
    "python": [
        ("import asyncio\nasync def f(): return 1\nprint(asyncio.run(f()))", {"prints": "1"}, None),
        # The learner's own assertions and prints are no tests, and a renamed function passes none.
        ("def f(): return 1\nassert f() == 1\nprint('hi')", {"call": "f()", "gives": "2"}, "1"),
        ("def g(): return 1", {"call": "f()", "gives": "1"}, "NameError"),
        ("def f(): return [1]", {"call": "f()", "gives": "[True]"}, "[1]"),
        ("def f(): return (1, 2)", {"call": "f()", "gives": "[1, 2]"}, "(1, 2)"),
        ("def f(): return {'a': 0.1 + 0.2}", {"call": "f()", "gives": "{'a': 0.3}"}, None),
        ("def f(): print(1)", {"call": "f()", "gives": "1"}, "None"),
        ("def f(): return 1", {"call": "f()", "prints": "1"}, ""),
        ("def f(): exit()", {"call": "f()", "gives": "None"}, "nothing: the program exited"),
        ("def f(xs): xs.append(1)", {"call": "a = []; f(a); a", "gives": "[1]"}, None),
        ("def f(): {}[1]", {"call": "f()", "raises": "LookupError"}, None),
        ("def f(): return 0", {"call": "f()", "raises": "ValueError"}, "0"),
        ("print(n * int(input('How many? ')), '')", {"before": "n = 2", "input": ["4"], "prints": "8"}, None),
        ("input()", {"prints": ""}, "EOFError"),
        ("def f(:", {"call": "f()", "gives": "1"}, "SyntaxError"),
        ("while True: pass", {"prints": "1"}, "endless"),
    ],
    "javascript": [
        ("function g() { return 1 }", {"call": "f()", "gives": "1"}, "ReferenceError"),
        ("const f = () => '1'", {"call": "f()", "gives": "1"}, '"1"'),
        ("const f = () => ({b: NaN, a: [0.1 + 0.2]})", {"call": "f()", "gives": "{a: [0.3], b: NaN}"}, None),
        ("const f = () => ({b: 1})", {"call": "f()", "gives": "{a: undefined}"}, "{ b: 1 }"),
        ("const f = () => new Set([1])", {"call": "f()", "gives": "new Set([2])"}, "Set(1) { 1 }"),
        ("const f = () => new Promise((ok) => setTimeout(ok, 5, 3))", {"call": "f()", "gives": "3"}, None),
        ("const f = () => new Promise(() => {})", {"call": "f()", "gives": "3"}, "Error"),
        ("async function f() { throw new RangeError() }", {"call": "f()", "raises": "RangeError"}, None),
        ("setTimeout(() => console.log(2), 5); console.log(1)", {"prints": "1\n2"}, None),
        (
            "console.log(n * prompt('How many?'))",
            {"before": "const n = 2", "input": ["4"], "prints": "8"},
            None,
        ),
        ("leaked = (globalThis.leaked ?? 0) + 1; console.log(leaked)", {"prints": "1"}, None),
        ("function f( {", {"call": "f()", "gives": "1"}, "SyntaxError"),
    ],
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_program_is_held_to_the_tests_alone_and_each_runs_it_afresh(language):
    if language == "javascript":
        program("node")
    usual = {
        "id": "x",
        "kind": "write",
        "title": "x",
        "level": "beginner",
        "concepts": ["loops"],
        "story": "x",
    }
    exercises = (
        Exercise(**usual, language=language, reference=code, tests=[case] * 2)
        for code, case, _ in CASES[language]
    )
    runs = judged(language, [program_of(one) | {"code": one.reference} for one in exercises])
    assert [behaviour(run) if run.is_failure else None for run in runs] == [
        got for *_, got in CASES[language]
    ]
    assert {(run.passed, run.total) for run in runs} == {(0, 2), (2, 2)}


@pytest.mark.parametrize(
    ("typed", "is_right"),
    [
        ("[1,2] “a”\r\n\r\nTrue ", True),
        ("[1, 2] 'a' True", False),
        ("[1, 2] 'a'\ntrue", False),
        ("[12] 'a'\nTrue", False),
    ],
)
def test_a_prediction_may_differ_only_in_spacing_and_quotation_marks(typed, is_right):
    assert is_same_output(typed, "[1, 2] 'a'\nTrue") == is_right


def saved(folder, text, name="Python/mine.TOML"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return folder


def test_an_operators_file_is_added_as_people_save_it(tmp_path):
    catalogue = Catalogue(Curriculum.load(), saved(tmp_path, OWN))
    own = catalogue.find("double-it")
    assert (own.title, own.reference) == ("Größe", "def double(n):\n    return 2 * n")
    assert own in catalogue.for_language("python") and faults_in([own]) == []
    assert faults_in([own.model_copy(update={"reference": "def double(n): return n"})]) != []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN.replace("Functions", "funktions"), "double-it names 'funktions'"),
        (OWN.replace("story", "storey"), r"mine.TOML, Double-It\.story: field required"),
        (OWN.replace(', gives = "4"', ""), r"Double-It\.tests\[0\]: a test has exactly one of"),
        (OWN.replace("Write", "fix"), "fix and predict have a starter"),
        (OWN.replace('"Größe"', "Größe"), "cannot be read as TOML in UTF-8: .*line 3"),
        (OWN.replace("[Double-It]", ""), "kind stands outside any exercise"),
    ],
)
def test_a_fault_in_an_operators_file_is_named(tmp_path, text, cause):
    with pytest.raises(SetupError, match=cause):
        Catalogue(Curriculum.load(), saved(tmp_path, text))


def test_a_file_in_the_wrong_place_or_an_id_used_twice_is_named(tmp_path):
    with pytest.raises(SetupError, match="in a folder named python or javascript"):
        Catalogue(Curriculum.load(), saved(tmp_path, OWN, "java/mine.toml"))
    shutil.rmtree(tmp_path / "java")
    with pytest.raises(SetupError, match="double-it is already taken"):
        Catalogue(Curriculum.load(), saved(saved(tmp_path, OWN), OWN, "Python/more.toml"))
