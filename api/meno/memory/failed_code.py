"""Keeps the tutor's code that failed its run from being handed on as a fix."""

from dataclasses import replace

from markdown_it import MarkdownIt

from meno.core.runs import Check
from meno.ledger.records import Exchange

LEFT_OUT = "[Code that failed when it was run is left out.]"
# It numbers code blocks as the page does. What is inside a paragraph does not matter.
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
# Its rules are compiled at first use, which two threads must not do at once.
_BLOCKS.parse("")


def _failures(exchange: Exchange) -> list[Check]:
    """Where nothing was broken, a tutor may show an error on purpose, and then names it."""

    def is_on_purpose(check: Check) -> bool:
        is_named = bool(check.error) and check.error.partition(":")[0] in exchange.answer
        return is_named and exchange.kind != "error" and not check.total

    return [check for check in exchange.checks if check.is_failure and not is_on_purpose(check)]


def failed_fix(exchange: Exchange) -> Check | None:
    """A reply may quote the broken code before it mends it, so one that has a working block has not failed."""
    failures = _failures(exchange)
    if not failures:
        return None
    last = next((check for check in reversed(failures) if check.total), failures[-1])
    is_mended = any(
        check.outcome == "passed" or (check.outcome == "ran" and check.block > last.block and not last.total)
        for check in exchange.checks
    )
    return None if is_mended else last


def without_failed_code(exchange: Exchange, stand_in: str = LEFT_OUT) -> Exchange:
    """The same object if there is none."""
    if not (failed := {check.block for check in _failures(exchange)}):
        return exchange
    lines = exchange.answer.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    blocks = [token.map for token in _BLOCKS.parse(exchange.answer) if token.type in ("fence", "code_block")]
    for place, span in reversed(list(enumerate(blocks))):
        if span and place in failed:
            lines[span[0] : span[1]] = [stand_in]
    return replace(exchange, answer="\n".join(lines), checks=())
