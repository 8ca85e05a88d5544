"""Pastes buggy programs into the real page, with the built-in model, and tests the fixes that it shows.

python -m benchmarks.checking.fixes FOLDER REPLIES.jsonl [--checkout DIR] [--count 40] [--skip 0]

Each reply is appended to the file, for reading whether it names the cause. A second run carries on from it.
"""

import argparse
import json
import os
import re
import statistics
import time
from pathlib import Path

from benchmarks.checking.page import chat_page
from benchmarks.checking.programs import Program, bugs
from tests.browser.chat_page import ChatPage

_PATIENCE_MS = 600_000
# Typing a first message takes at least this long, and the interpreter starts meanwhile.
_TYPING_MS = 8000
_IS_SETTLED = """() => {
  const busy = !document.querySelector(".saved:not([hidden])") ||
    document.querySelector(".exchange[aria-busy], .run-mark[data-outcome=running]");
  if (busy) window.lastBusy = Date.now();
  return !busy && Date.now() - window.lastBusy > 1500;
}"""
_BLOCKS = """blocks => blocks.map((block) => ({
  code: block.querySelector("pre").textContent,
  mark: block.querySelector(".run-mark")?.dataset.outcome ?? null,
}))"""


def _mends(bug: Program, code: str) -> bool:
    """What the block leaves out, such as an import or a helper, comes from the learner's program."""
    joined = f"{bug.code}\n{{\n{code}\n{bug.tests}\n}}" if bug.language == "javascript" else None
    return bug.passes("", joined or f"{bug.code}\n{code}\n{bug.tests}") or bug.passes(bug.tests, code)


def _ask(chat: ChatPage, bug: Program, typing_ms: int) -> dict:
    page, tries = chat.page, len(chat.sent)
    chat.language.select_option(bug.language)
    chat.box.fill(bug.message())
    page.wait_for_timeout(typing_ms)
    started = time.monotonic()
    chat.button("Send").click()
    page.wait_for_function("() => document.querySelector('.answer > *')", timeout=_PATIENCE_MS, polling=200)
    first_token = time.monotonic() - started
    page.wait_for_function(_IS_SETTLED, timeout=_PATIENCE_MS, polling=250)
    seconds = time.monotonic() - started
    defines = re.compile(rf"\b(?:def|function|const|let|var) {bug.function}\b")
    blocks = page.locator(".answer .code-block").evaluate_all(_BLOCKS)
    fix = next((block for block in reversed(blocks) if defines.search(block["code"])), None)
    (stored,) = chat.api("GET", "export")["exchanges"]
    chat.api("DELETE", f"conversations/{stored['conversation_id']}")
    page.locator("#new-conversation").click()
    chat.welcome.wait_for()
    return {
        "name": bug.name,
        "first_token": first_token,
        "seconds": seconds,
        "tries": len(chat.sent) - tries,
        "saw_the_run": "run" in chat.sent[tries],
        "passes": fix and _mends(bug, fix["code"]),
        "mark": fix and fix["mark"],
        "code": bug.code,
        "reference": bug.reference,
        "reply": stored["answer"],
    }


def _report(rows: list[dict]) -> None:
    wrong = [row["mark"] for row in rows if row["passes"] is False]
    counts = {
        "fixes that pass all tests": sum(row["passes"] is True for row in rows),
        "replies with no whole function": sum(row["passes"] is None for row in rows),
        "wrong fixes marked as failed": sum(mark in ("failed", "error", "slow") for mark in wrong),
        "wrong fixes that pass the examples in the message, and say so": wrong.count("passed"),
        "wrong fixes marked as only run, or not run": wrong.count("ran") + wrong.count("skipped"),
        "wrong fixes shown unmarked": wrong.count(None),
        "prompts with the learner's run": sum(row["saw_the_run"] for row in rows),
        "second tries": sum(row["tries"] > 1 for row in rows),
        "second tries that pass all tests": sum(row["tries"] > 1 and row["passes"] is True for row in rows),
    }
    for name, count in counts.items():
        print(f"{name}: {count} of {len(rows)}")
    for name in ("first_token", "seconds"):
        values = [row[name] for row in rows]
        print(f"{name}: median {statistics.median(values):.1f} s, most {max(values):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[2], help="the Meno to run")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--skip", type=int, default=0, help="40 leaves the reported bugs out, for tuning")
    given = parser.parse_args()
    given.replies.touch()
    rows = [json.loads(line) for line in given.replies.read_text().splitlines()]
    done = {row["name"] for row in rows}
    if left := [bug for bug in bugs(given.folder, given.count, given.skip) if bug.name not in done]:
        settings = {name: value for name, value in os.environ.items() if name.startswith("MENO_")}
        with chat_page(PYTHONPATH=given.checkout.resolve() / "api", **settings) as chat:
            while chat.api("GET", "model")["state"] != "ready":
                time.sleep(1)
            for bug in left:
                rows.append(_ask(chat, bug, _TYPING_MS if bug is left[0] else 500))
                with given.replies.open("a") as file:
                    print(json.dumps(rows[-1]), file=file)
    _report(rows)


if __name__ == "__main__":
    main()
