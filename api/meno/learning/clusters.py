"""Groups questions that are about the same thing."""

import numpy as np

from meno.ledger.records import Vectors

# Unrelated programming questions lie near 0.15, and rewordings above 0.6.
_ALIKE = 0.5


def clusters(vectors: Vectors, most: int) -> list[list[int]]:
    """Row numbers, largest group first, each led by its centre. A row that is like no other is left out."""
    alike = vectors @ vectors.T >= _ALIKE
    groups: list[list[int]] = []
    while len(groups) < most and len(alike) and (sizes := alike.sum(axis=1)).max() > 1:
        centre = int(sizes.argmax())
        members = np.flatnonzero(alike[centre])
        groups.append([centre, *(int(row) for row in members if row != centre)])
        alike[members, :] = alike[:, members] = False
    return groups
