"""The CPU time of opening a conversation, and of rendering a streamed reply, beside an earlier release.

python -m benchmarks.rendering --checkout DIR
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

_TURNS = 20
# What a model that writes 50 tokens a second adds between two frames.
_FRAME_CHARS = 12
_PROSE = "A **list** can change, so `sorted(items)` makes a copy and leaves the original as it was. " * 3
_CODE = "def total(items):\n    return sum(item.price * 2 for item in items if item)  # doubled\n"
_ANSWER = f"## Why\n\n{_PROSE}\n\n```python\n{_CODE * 5}```\n\n- First, `copy` it.\n- Then *sort* it.\n\n"
_OPENED = {
    "ordinary answers of 2 kB": _ANSWER * 3,
    "ordinary answers of 15 kB": _ANSWER * 19,
    "brackets": "[" * 200_000,
    "links": "[a](" * 50_000,
    "short runs of links": "[a](" * 4000,
    "emphasis": "*a _b " * 33_000,
    "list items": "- a\n" * 50_000,
    "tables": ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n") * 130,
    "Java words": ("```java\n" + ("a " * 190 + "\n") * 30 + "```\n") * 17,
    "C comments": ("```c\n" + "int f /* (\n" * 1000 + "```\n") * 17,
}
_STREAMED = {
    "an ordinary reply of 2 kB": _ANSWER * 3,
    "a program of 10 kB": f"```python\n{_CODE * 115}```\n",
    "a list of 10 kB": "- Then *sort* the `copy` again.\n" * 320,
}


def _seconds(work: Callable[[], object]) -> float:
    started = time.thread_time()
    work()
    return time.thread_time() - started


def _measure() -> dict[str, float]:
    """By the released import path, which every checkout has."""
    from flask import Flask
    from meno.web.markdown import StreamRenderer, render_answer

    def stream(answer: str) -> None:
        renderer = StreamRenderer()
        is_due = getattr(renderer, "is_due", bool)
        for text in filter(is_due, (answer[:end] for end in range(0, len(answer), _FRAME_CHARS))):
            renderer.update(text)
        renderer.update(answer)

    def open_conversation(answer: str) -> None:
        with Flask(__name__).test_request_context():
            for _ in range(_TURNS):
                render_answer(answer)

    render_answer("".join(f"```{language}\nx\n```\n" for language in ("python", "java", "c")))
    return {
        **{f"Opening: {name}": _seconds(partial(open_conversation, a)) for name, a in _OPENED.items()},
        **{f"Streaming: {name}": _seconds(partial(stream, a)) for name, a in _STREAMED.items()},
    }


def _in_checkout(checkout: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.rendering", "--measure"]
    env = os.environ | {"PYTHONPATH": str(checkout.resolve() / "api")}
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkout", type=Path, help="the Meno to compare with")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        print(json.dumps(_measure()))
        return
    own, baseline = _in_checkout(Path(__file__).parents[1]), given.checkout and _in_checkout(given.checkout)
    for name, seconds in own.items():
        beside = f", against {baseline[name]:.3f} s: {seconds / baseline[name]:.2f}" if baseline else ""
        print(f"{name}: {seconds:.3f} s{beside}")


if __name__ == "__main__":
    main()
