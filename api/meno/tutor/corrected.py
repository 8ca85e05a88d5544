"""Carries the learner's changes to their notes into all else that a prompt quotes."""

from collections.abc import Sequence
from dataclasses import replace

from meno.learning.brief import Brief
from meno.learning.projects import title_of
from meno.learning.recalling import Account
from meno.ledger.records import Problem
from meno.memory.notes.corrections import Corrections
from meno.tutor.context import TurnContext


def _account(account: Account, corrections: Corrections) -> Account:
    found, before = account.found, account.found.exchange
    after = corrections.exchange(before)
    if after is not before:
        # A passage of the answer moves with the question's length. One of the question may be what was cut.
        shift, (start, end) = len(after.question) - len(before.question), found.span
        span = (start + shift, end + shift) if start > len(before.question) else (0, 0)
        found = replace(found, exchange=after, span=span)
    problem = account.problem and corrections.problem(account.problem)
    return Account(found, problem, [corrections.exchange(turn) for turn in account.story])


def _brief(brief: Brief, corrections: Corrections) -> Brief:
    def listed(problems: Sequence[Problem]) -> list[Problem]:
        return [corrections.problem(p) for p in problems if p.turns > 1 or not corrections.is_spent(p.id)]

    if project := brief.project:
        chain = [corrections.problem(problem) for problem in project.problems]
        project = replace(
            project,
            title=title_of(chain),
            problems=chain,
            to_do=corrections.holding(project.to_do, project.problems),
            done=corrections.holding(project.done, project.problems),
        )
    return replace(
        brief,
        open_problems=listed(brief.open_problems),
        last_sitting=listed(brief.last_sitting),
        project=project,
        remarked_in=[corrections.problem(problem) for problem in brief.remarked_in],
    )


def corrected(context: TurnContext, corrections: Corrections) -> TurnContext:
    if not corrections.cuts:
        return context
    recalled = (
        account for account in context.recalled if not corrections.is_spent(account.found.exchange.id)
    )
    return replace(
        context,
        distant=[corrections.exchange(exchange) for exchange in context.distant],
        history=[corrections.exchange(exchange) for exchange in context.history],
        recalled=[_account(account, corrections) for account in recalled],
        brief=_brief(context.brief, corrections),
    )
