"""The built-in model's waits and speed in one conversation, through the chat route.

Run it on an idle machine: python -m benchmarks.builtin_model [--rounds N] [--show]
MENO_CACHE_DIR, MENO_BUILTIN_MODEL, MENO_BUILTIN_THREADS and the token budgets apply. Each round has a new
learner with a few earlier lessons, so that prompts hold a brief and memories. The messages are model-written.
"""

import argparse
import logging
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from meno.llm.protocol import Finished, Message, ModelEvent
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.learner import Learner, events_of

LESSONS = {
    "My function crashes with IndexError in a loop over range(len(scores) + 1). Why?": (
        "The last index is len(scores) - 1, so the loop takes one step too many. Use range(len(scores))."
    ),
    "Remember that my course does not allow sum(). How do I add up a list?": (
        "Start a total at 0, and add each item to it in a for loop."
    ),
    "what does enumerate do in a for loop": (
        "It gives each item together with its position, so you need no counter of your own:\n\n"
        "```python\nfor i, name in enumerate(names):\n    print(i, name)\n```\n\n"
        "The positions start at 0, as a list's indexes do. To number a list for people to read, write "
        "enumerate(names, start=1). The list itself is not changed. If you do not need the position at all, "
        "loop over the items alone: that is shorter, and it cannot run past the end of the list."
    ),
    "Why is my list None after I sort it?": "list.sort() sorts in place and returns None. Use sorted().",
}
BUGGY = """def average(scores):
    total = 0
    for i in range(1, len(scores) + 1):
        total += scores[i]
    return total / len(scores)"""
CONVERSATION = {
    "First question, with a function": f"my average crashes with IndexError, why\n```python\n{BUGGY}\n```",
    "Follow-up": "dont get it, why is the last index 1 less",
    "Follow-up on an earlier lesson": "what did you tell me before about enumerate",
    "Follow-up with new code": f"now the number is wrong\n```python\n{BUGGY.replace(' + 1', '')}\n```",
}


@dataclass(frozen=True)
class Measurement:
    reply: str
    conversation_id: str
    recalled: int
    prompt_tokens: int
    # Those that the engine did not have in its cache.
    read_tokens: int
    first_token_seconds: float
    tokens_per_second: float


def measure(service: Service, learner: Learner, message: str, conversation_id: str | None) -> Measurement:
    """The wait runs from the request to the first text that the page would get."""
    stream, outcomes = service.model.stream, []

    def counted(messages: Sequence[Message]) -> Generator[ModelEvent]:
        with closing(stream(messages)) as events:
            for event in events:
                if isinstance(event, Finished):
                    outcomes.append(event)
                yield event

    first, name, done = 0.0, "", {}
    with mock.patch.object(service.model, "stream", counted):
        started = time.perf_counter()
        response = learner.open_stream(message, choices={"conversation_id": conversation_id})
        for frames in response.iter_encoded():
            for name, done in events_of(frames.decode()):  # noqa: B007
                first = first or (time.perf_counter() if name == "delta" else 0.0)
    if name != "done":
        sys.exit(f"The turn failed with HTTP {response.status_code}: {done}")
    outcome = outcomes[-1]
    return Measurement(
        done["reply"],
        done["conversation_id"],
        len(done["recalled"]),
        outcome.prompt_tokens or 0,
        (outcome.prompt_tokens or 0) - (outcome.cached_tokens or 0),
        first - started,
        ((outcome.reply_tokens or 1) - 1) / (time.perf_counter() - first),
    )


def run_round(service: Service, interrupted: bool) -> Iterator[tuple[str, Measurement]]:
    app = create_app(service)
    learner, conversation_id = Learner(app), None
    learner.remember(*({"question": question, "answer": answer} for question, answer in LESSONS.items()))
    # Pushes the instructions out of the cache.
    list(service.model.stream([Message("system", "Answer in one word."), Message("user", "Is snow white?")]))
    for case, message in CONVERSATION.items():
        result = measure(service, learner, message, conversation_id)
        conversation_id = result.conversation_id
        yield case, result
    if interrupted:
        yield "Another learner's short question", measure(service, Learner(app), "whats a tuple", None)
        yield "Follow-up after that", measure(service, learner, "what if the list is empty", conversation_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print the replies")
    parser.add_argument("--alone", action="store_true", help="leave out the second learner")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("meno.llm").setLevel(logging.INFO)

    cases = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        own_stores = {"data_dir": Path(folder), "database_url": None, "index": "chroma", "index_url": None}
        settings = Settings(rate_limits=False, reflection=False, mirror=None, **own_stores)
        if settings.has_hosted_model:
            sys.exit("Unset the API keys and MENO_LLM_BASE_URL, so that the built-in model answers.")
        with closing(Service(settings)) as service:
            while (status := service.model.status()).state != "ready":
                if status.state == "failed":
                    sys.exit(status.detail)
                time.sleep(0.1)
            for _ in range(arguments.rounds):
                for case, result in run_round(service, not arguments.alone):
                    cases[case].append(result)
                    if arguments.show:
                        print(f"--- {case} ({result.read_tokens} tokens read)\n{result.reply}\n", flush=True)

    print(f"{status.name}, {service.model.budget}, medians of {arguments.rounds}\n")
    print("| Case | Memories | Prompt tokens | Read anew | First token | Tokens/s |\n" + "| --- " * 6 + "|")
    for case, results in cases.items():
        recalled, tokens, read, wait, speed = (
            statistics.median(getattr(result, figure) for result in results)
            for figure in (
                "recalled",
                "prompt_tokens",
                "read_tokens",
                "first_token_seconds",
                "tokens_per_second",
            )
        )
        print(f"| {case} | {recalled:.0f} | {tokens:.0f} | {read:.0f} | {wait:.1f} s | {speed:.1f} |")


if __name__ == "__main__":
    main()
