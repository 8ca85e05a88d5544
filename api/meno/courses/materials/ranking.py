"""How evidence becomes an order of passages. `benchmarks/course_search.py` measures it."""

from collections.abc import Sequence

import numpy as np

from meno.courses.materials.catalogue import Catalogue
from meno.ledger.records import Vectors
from meno.memory.recall.ranking import FLOOR
from meno.search import keywords


def rank(catalogue: Catalogue, vector: Vectors, terms: Sequence[str], limit: int, floor: bool) -> list[int]:
    words = keywords.match([catalogue.postings], catalogue.lengths, terms)
    scores = catalogue.cosines(vector) + 0.35 * words.coverage
    return [int(row) for row in np.argsort(-scores)[:limit] if not floor or scores[row] >= FLOOR]
