"""Carries out a plan. The server, now or at its next start, indexes what reaches the ledger."""

from dataclasses import dataclass, field

from meno.ledger.database import Ledger, batches
from meno.memory.curriculum import Curriculum
from meno.memory.store import Store
from meno.memory.wording.small_talk import SmallTalk
from meno.ops.adopting.accounts import Account, Accounts
from meno.ops.adopting.plan import Plan
from meno.ops.adopting.taken import Taken
from meno.runtime.reporting import Progress
from meno.search.embedding import open_embedder
from meno.settings import Settings
from meno.transfer.importing import import_file
from meno.transfer.records import ImportFile

# A crash between a batch and its marks leaves it unmarked until the next run, so a batch is one transaction.
_BATCH = 100
_DELETED = "deleted since an earlier import (see --include-deleted)"


@dataclass
class Outcome:
    accounts: dict[str, Account] = field(default_factory=dict)
    imported: int = 0
    already_here: int = 0
    # The source's ids of those already here that have other text now.
    differing: list[str] = field(default_factory=list)


def open_store(settings: Settings, ledger: Ledger) -> Store:
    embedder = open_embedder(settings)
    return Store(ledger, embedder, SmallTalk(embedder), Curriculum.load(settings.curriculum), lambda: None)


def adopt(
    plan: Plan,
    store: Store,
    accounts: Accounts,
    unowned_name: str,
    progress: Progress,
    *,
    include_deleted: bool = False,
) -> Outcome:
    outcome, users = Outcome(), sorted(plan.exchanges)
    taken: dict[str, Taken] = {}
    for done, user in enumerate(users, 1):
        if account := accounts.of(user, user or unowned_name):
            outcome.accounts[user] = account
            taken[user] = Taken(store.ledger, accounts.source_id, account.learner)
            deleted = taken[user].deleted_among(plan.exchanges[user])
            plan.leave_out(user, _DELETED, only=() if include_deleted else deleted)
        else:
            plan.leave_out(user, "their account was erased after an earlier import (see --include-erased)")
        progress("Accounts", done, len(users))
    total = sum(map(len, plan.exchanges.values()))
    for user, account in outcome.accounts.items():
        for exchanges in batches(plan.exchanges[user], _BATCH):
            before = outcome.imported + outcome.already_here
            for step in import_file(store, account.learner, ImportFile(exchanges=list(exchanges))):
                progress("Importing", before + step.imported + step.skipped, total)
            taken[user].note(exchanges)
            outcome.imported += step.imported
            outcome.already_here += step.skipped
            outcome.differing += (plan.origins[conflict] for conflict in step.conflicts)
    return outcome
