"""The guard of a reply about an exercise that is still open."""

from collections.abc import Sequence

from meno.ledger.records import Exchange
from meno.tutor.guard.own_hints import OWN_HINT, own_hint
from meno.tutor.guard.reference import Output, Reference
from meno.tutor.guard.stream import StrictGuard

# Meno's other hints are about writing code, and may name a value that happens to be the output.
_TRACING = (
    "Be the computer: go through the program a line at a time, and write down what each name holds after it. "
    "Which line is the first to print anything?",
    "Number the lines in the order in which they really run. Is any of them run again, later, or never?",
    "Find each line that prints. What exactly is it given at that moment, and which line last changed that?",
)


class ReferenceGuard(StrictGuard):
    """Nothing comes out until the end, since an output or an order is given away by harmless pieces."""

    def __init__(self, learner_text: str, reference: Reference) -> None:
        super().__init__(learner_text)
        self._reference, self._passed = reference, ""

    def feed(self, text: str) -> str:
        self._passed += super().feed(text)
        return ""

    def finish(self) -> str:
        whole = self._passed + super().finish()
        self.caught = self.caught or self._reference.is_in(whole)
        return "" if self.caught else whole


def hint_beside(reference: Reference | None, learner_text: str, turns: Sequence[Exchange]) -> str:
    """Meno's own, which is never drawn from the reference."""
    if not isinstance(reference, Output):
        return own_hint(learner_text, turns)
    given = sum(turn.answer.startswith(OWN_HINT) for turn in turns)
    return f"{OWN_HINT}\n\n{_TRACING[given % len(_TRACING)]}"
