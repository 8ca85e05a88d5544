import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.learning.clusters import clusters
from meno.memory.wording.mistakes import mistake_in


@pytest.mark.parametrize(
    ("question", "mistake"),
    [
        ("KeyError: 'a'\nDuring handling…\nIndexError: list index out of range", "IndexError"),
        ("TypeError: 'NoneType' object is not subscriptable", "TypeError: object is not subscriptable"),
        ("TypeError: user.greet is not a function", "TypeError: is not a function"),
        ("TypeError: 'int' object is not callable", "TypeError: object is not callable"),
        ("Uncaught TypeError: total is not a function", "TypeError: is not a function"),
        ("it says score is not a function", "TypeError: is not a function"),
        ("my while loop never stops", "Infinite loop"),
        ("it keeps printing 5 forever", "Infinite loop"),
        ("What is the difference between a ValueError and a TypeError?", None),
        ("whats a KeyError", None),
        ("what does this KeyError mean", "KeyError"),
        ("Thanks, the IndexError is gone now!", None),
        ("no more NameError but now a KeyError", "KeyError"),
        ("try:\n    f()\nexcept (KeyError, ValueError):\n    raise RuntimeError('x')", None),
        ("my program segfaults", "Segmentation fault"),
        ("What is a list?", None),
        ("i get an indexerror", "IndexError"),
        ("key error again", "KeyError"),
        ("whats a type error", None),
        ("can you give me an example of a TypeError", None),
        ("ValueError or TypeError, which should I raise?", None),
        ("how did i fix that KeyError", None),
        ("'int' object is not iterable", "TypeError: object is not iterable"),
    ],
)
def test_a_mistake_is_named_by_what_happened(question, mistake):
    assert mistake_in(question) == mistake


@given(st.integers(0, 1000), st.integers(1, 30))
def test_clusters_are_disjoint_and_lie_around_their_centres(seed, count):
    vectors = np.random.default_rng(seed).normal(size=(count, 3))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    groups = clusters(vectors, 8)
    members = [row for group in groups for row in group]
    assert len(members) == len(set(members))
    assert all(len(group) > 1 and (vectors[group] @ vectors[group[0]]).min() >= 0.5 for group in groups)
