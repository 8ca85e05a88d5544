"""How evidence becomes an order of passages. `benchmarks/course_search.py` measures it on three courses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from meno.courses.materials.catalogue import Catalogue
from meno.ledger.records import Vectors
from meno.search import keywords

# The most that shared words add to a passage's cosine. 0.35 is worse on all three courses, and so is none.
_KEYWORDS = 0.2
# The share of its material's cosine that a passage gains: a question is about a chapter, not only a paragraph.
_WHOLE_MATERIAL = 0.5
# What a passage loses for each one of its material that is ahead of it, so that a close second gets a place.
_REPEAT = 0.3
# A passage bears on a question if its cosine, plus this much for the question's words that it holds, reaches the floor.
_COVERAGE = 0.3
# The floors for one passage, and for a hundred or more: among few, none is near by chance.
_FLOORS, _MANY_PASSAGES = (0.37, 0.44), 100
# The most for a material of one passage, which says each thing only once, and seldom in the learner's words.
_NOTE_FLOOR = 0.40
# If no passage comes this near to the floor, the question is about something else, and not even a search finds any.
_NEAR_MISS = 0.05
# A word's rarity is judged as if there were so many more passages. In one page of notes, none would be rare.
_UNSEEN_PASSAGES = 30


@dataclass(frozen=True)
class Ranked:
    row: int
    relevant: bool


def rank(
    catalogue: Catalogue, vector: Vectors, terms: Sequence[str], limit: int, *, only_relevant: bool
) -> list[Ranked]:
    words = keywords.match([catalogue.postings], catalogue.lengths, terms, unseen_rows=_UNSEEN_PASSAGES)
    # For a passage that waits to be embedded, the share of the words stands in for its cosine.
    cosines = np.where(catalogue.passages.scales > 0, catalogue.passages.cosines(vector), words.coverage / 2)
    nearest = np.maximum(cosines, catalogue.nearest_sentences(vector))
    # Squared, because one shared word in three says little, unless it is a name such as `read_csv`.
    shared = np.maximum(words.coverage**2, words.shares_rare_name / 2)
    floor = np.interp(np.log(len(cosines)), (0, np.log(_MANY_PASSAGES)), _FLOORS)
    is_whole = np.bincount(catalogue.material_of)[catalogue.material_of] == 1
    margins = nearest + _COVERAGE * shared - np.where(is_whole, min(floor, _NOTE_FLOOR), floor)
    if margins.max() < -_NEAR_MISS:
        return []
    relevant = margins >= 0
    of_materials = np.bincount(catalogue.material_of, cosines) / catalogue.spreads
    scores = nearest + _WHOLE_MATERIAL * of_materials[catalogue.material_of]
    scores += _KEYWORDS * words.scores / max(words.scores.max(), 1e-9)
    if only_relevant:
        scores[~relevant] = -np.inf
    chosen: list[Ranked] = []
    while len(chosen) < limit and scores[row := int(scores.argmax())] > -np.inf:
        chosen.append(Ranked(row, bool(relevant[row])))
        scores[catalogue.material_of == catalogue.material_of[row]] -= _REPEAT
        scores[row] = -np.inf
    return chosen
