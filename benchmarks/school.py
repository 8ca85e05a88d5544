"""A ledger of learners of mixed sizes, filled quickly."""

import random
from dataclasses import replace
from itertools import cycle

from benchmarks.filling import Pool
from meno.fields import now
from meno.ledger import exchanges, learners
from meno.ledger.database import Ledger
from meno.ledger.records import new_id

# Of every 10,000 exchanges: 50 learners with 20 each, 20 with 100, 6 with 500 and 2 with 2,000.
_SIZES = [20] * 50 + [100] * 20 + [500] * 6 + [2000] * 2
# So that chat's filter has something to leave out: every fifth exchange is in another mode.
_OTHER_MODE_EVERY = 5


def fill(ledger: Ledger, pool: Pool, total: int) -> dict[str, int]:
    """Each learner's number of exchanges."""
    sizes, made = cycle(random.Random(0).sample(_SIZES, len(_SIZES))), dict[str, int]()
    while total:
        with ledger.write() as connection:
            for _ in range(20):
                if not (size := min(next(sizes), total)):
                    break
                drawn = pool.draw(size, seed=len(made))
                others = slice(None, None, _OTHER_MODE_EVERY)
                drawn[others] = [(replace(e, agent_type="strict"), encoding) for e, encoding in drawn[others]]
                learners.create(connection, learner := new_id(), now())
                exchanges.add(connection, learner, drawn)
                made[learner] = size
                total -= size
    return made
