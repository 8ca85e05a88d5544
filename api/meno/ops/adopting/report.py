"""What the operator is told of a plan and its outcome."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from meno.ops.adopting.adoption import Outcome
from meno.ops.adopting.plan import Plan

_EXAMPLES = 3
_EXCERPT_CHARS = 70


def _shown(text: str) -> str:
    """Another app's text must not steer the terminal."""
    return text if text.isprintable() else repr(text)


def _listed(texts: Sequence[str], most: int | None = None) -> str:
    return ", ".join(map(_shown, texts[:most])) + (", …" if most and len(texts) > most else "")


def _who(user: str) -> str:
    return _shown(user) or "(no user)"


def reading(plan: Plan) -> Iterator[str]:
    for field, keys in plan.keys.items():
        otherwise = "the document" if field in ("question", "answer") else "no key"
        yield f"{field.capitalize():<13} from {_listed(keys) or otherwise}"
    if plan.unread_keys:
        yield f"Keys not imported: {_listed(plan.unread_keys)}"


def faults(plan: Plan) -> Iterator[str]:
    for cause, ids in plan.adjusted.items():
        yield f"{len(ids):,} with {cause} ({_listed(ids, _EXAMPLES)})"
    for cause, ids in plan.unusable.items():
        yield f"{len(ids):,} left out, {cause}: {_listed(ids)}"


def _left_out(plan: Plan) -> str:
    return f"{sum(map(len, plan.unusable.values())):,} left out"


def preview(plan: Plan) -> Iterator[str]:
    for user, exchanges in sorted(plan.exchanges.items()):
        first = exchanges[0]
        time = f"{first.created_at:%Y-%m-%d %H:%M} UTC" if first.created_at else "no time"
        yield f"{_who(user)}: {len(exchanges):,}, such as"
        yield f"  {time}, {first.agent_type}, {first.language}, {first.difficulty}"
        yield f"  Question: {first.question[:_EXCERPT_CHARS]!r}"
        yield f"  Answer:   {first.answer[:_EXCERPT_CHARS]!r}"
    yield from faults(plan)
    total = sum(map(len, plan.exchanges.values()))
    yield f"Exchanges: {total:,} to take, {_left_out(plan)}. Learners: {len(plan.exchanges):,}."
    yield "This was a dry run, and nothing was changed."


def result(plan: Plan, outcome: Outcome, sheet: Path) -> Iterator[str]:
    for user, account in outcome.accounts.items():
        if account.name != user:
            yield f"{_who(user)} signs in as {account.name}"
    yield from faults(plan)
    if differing := outcome.differing:
        yield f"{len(differing):,} already here with other text, which was kept: {_listed(differing)}"
    yield f"Exchanges: {outcome.imported:,} imported, {outcome.already_here:,} already here, {_left_out(plan)}."
    new = sum(account.is_new for account in outcome.accounts.values())
    yield f"Accounts: {new:,} new, {len(outcome.accounts) - new:,} from an earlier run."
    if new:
        yield f"Their passwords are in {sheet}. Hand them out, then delete the file."
