"""The recorder of steps. It is plain Python, so its finer points are tried here and not in a browser."""

import json
import runpy

from meno.web.routes.runner import CHECKOUT

Recorder = runpy.run_path(CHECKOUT / "static/js/runner/inside/meno_runner/stepping.py")["Recorder"]


def steps_of(code, tmp_path):
    (tmp_path / "main.py").write_text(code)
    sent = []
    with Recorder(tmp_path, sent.append):
        runpy.run_path(str(tmp_path / "main.py"))
    return [json.loads(step) for step in sent]


def test_showing_an_object_runs_none_of_its_code_and_survives_cycles_and_sizes(tmp_path):
    code = """class Loud:
    __slots__ = ("me", "unset")
    def __repr__(self): raise SystemExit("called")
one = Loud()
one.me = one
many, huge = list(range(1000)), 10 ** 5000
"""
    last = steps_of(code, tmp_path)[-1]
    variables = dict(last["frames"][0]["slots"])
    loud, many = last["things"]
    assert (last["event"], variables["huge"]) == ("end", "<int>")
    assert loud["slots"] == [["me", variables["one"]]]
    assert (len(many["slots"]), many["more"]) == (30, 970)


def test_a_call_that_raises_does_not_return_and_a_finished_loop_does_not_raise(tmp_path):
    code = """def once():
    yield 1
def fail():
    return 1 / 0
for n in once():
    pass
try:
    fail()
except ZeroDivisionError:
    pass
"""
    steps = [step for step in steps_of(code, tmp_path) if step["event"] not in ("line", "call", "end")]
    assert [
        (step["frames"][-1]["name"], step["detail"] or step["frames"][-1]["slots"]) for step in steps
    ] == [
        ("once", [["yields", "1"]]),
        ("once", [["returns", "None"]]),
        ("fail", "ZeroDivisionError: division by zero"),
        ("main.py", "ZeroDivisionError: division by zero"),
    ]


def test_a_deep_stack_keeps_its_first_and_latest_calls(tmp_path):
    steps = steps_of("def down(n):\n    return n and down(n - 1)\ndown(30)", tmp_path)
    deepest = max(steps, key=lambda step: step["hidden"])
    assert [frame["name"] for frame in deepest["frames"]] == ["main.py", *["down"] * 11]
    assert (deepest["hidden"], deepest["frames"][-1]["slots"]) == (20, [["n", "0"]])
