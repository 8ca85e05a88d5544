"""The tokens that tutoring sends to a hosted model, and what they cost.

python -m benchmarks.model_bill DATA [LEARNER ...]

The tuning part of `benchmarks.dialogues` goes through the API, with reflection on and Anthropic's client and
budget. Its terse replies are filled up to a hosted model's length. A scripted model gives them, and the
requests that reach it are counted with the built-in model's tokenizer, in place of the vendor's own.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.dialogues.corpus import History, read_part
from benchmarks.dialogues.playing import BETWEEN_TURNS, Clock
from benchmarks.turn_cost import Padding
from meno.core import fields
from meno.service import Service
from meno.settings import Settings
from meno.tutor.prompt import MESSAGE_TOKENS
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.scripted_llm import Reply, ScriptedLLM
from tests.support.server import clean_environment

TOKENIZER = "HuggingFaceTB/SmolLM3-3B"
# Dollars for a million tokens in December 2026: prompt, written to the cache, read from it, and reply.
# Sonnet's two prices for the cache are those published for Sonnet 5.
PRICES = {"claude-sonnet-5-6": (2, 2.5, 0.2, 10), "gpt-6.1-terra": (1, 1.25, 0.05, 5)}
# Assumed of the provider: how long it keeps a prefix, and the shortest that it keeps.
CACHE_LIFE, LEAST_CACHED = timedelta(minutes=5), 1024
# No scripted model thinks, so this is an assumption too. Reasoning is billed as reply.
REASONING_TOKENS = 1000
# A summary with every part filled in, at the lengths that the prompt asks for.
_SENTENCE = "The loop stopped one item early, because the range ended before the last index of the list."
SUMMARY = json.dumps(
    {"title": "A loop that stops one item early", "mistake": "off by one", "outcome": "solved"}
    | dict.fromkeys(("task", "cause", "fix", "question"), _SENTENCE)
    | {"evidence": "it works now", "to_do": [], "notes": [], "concepts": ["loops", "indexing"]}
    | {"answer": " ".join([_SENTENCE] * 3)}
)


def _blocks(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for content in (request["system"], *(message["content"] for message in request["messages"])):
        yield from [{"text": content}] if isinstance(content, str) else content


@dataclass
class Meter:
    """Adds up one kind of call. A prompt's tokens are read from the cache, written to it, or neither."""

    count: Callable[[str], int]
    prompts: list[int] = field(default_factory=list)
    read: int = 0
    written: int = 0
    replies: int = 0
    _cached: dict[tuple[str, ...], datetime] = field(default_factory=dict)

    def add(self, request: dict[str, Any], reply: str) -> None:
        now, prefix, tokens, read, marked = Clock.now(), (), 0, 0, 0
        for block in _blocks(request):
            prefix, tokens = (*prefix, block["text"]), tokens + self.count(block["text"]) + MESSAGE_TOKENS
            if prefix in self._cached and now - self._cached[prefix] < CACHE_LIFE:
                read = tokens
            if "cache_control" in block and tokens >= LEAST_CACHED:
                self._cached[prefix], marked = now, tokens
        self.prompts.append(tokens)
        self.read += min(read, marked)
        self.written += max(0, marked - read)
        self.replies += self.count(reply)

    def dollars(self, prices: tuple[float, ...], reasoning: int, cached: bool) -> float:
        written, read = (self.written, self.read) if cached else (0, 0)
        tokens = (
            sum(self.prompts) - written - read,
            written,
            read,
            self.replies + reasoning * len(self.prompts),
        )
        return sum(price * amount for price, amount in zip(prices, tokens, strict=True)) / 1e6


def _play(history: History, padding: Padding, chats: Meter, reflections: Meter) -> int:
    """Returns the number of turns."""
    with ExitStack() as stack:
        llm = stack.enter_context(ScriptedLLM())
        variables = clean_environment(ANTHROPIC_API_KEY="scripted", ANTHROPIC_BASE_URL=llm.origin)
        stack.enter_context(patch.dict(os.environ, variables, clear=True))
        stack.enter_context(patch.object(fields, "datetime", Clock))
        Clock.set(history.dialogues[0].start)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = Settings(_env_file=None, data_dir=folder / "data", rate_limits=False)
        service = stack.enter_context(closing(Service(settings)))
        learner, turns = Learner(create_app(service)), 0

        def answer_with(text: str, meter: Meter) -> None:
            def reply(_: object) -> Reply:
                meter.add(llm.raw_requests[-1], text)
                return Reply(chunks=[text])

            llm.default = reply

        def reflect() -> None:
            answer_with(SUMMARY, reflections)
            while service.reflector.step():
                pass

        for dialogue in history.dialogues:
            choices, moment = {"agent_type": dialogue.tutor, "language": dialogue.language}, dialogue.start
            for message, answer in (turn for problem in dialogue.problems for turn in problem.turns):
                Clock.set(moment := moment + BETWEEN_TURNS)
                reflect()
                answer_with(padding.filled(answer, dialogue), chats)
                choices["conversation_id"] = learner.chat(message, **choices)["conversation_id"]
                turns += 1
            Clock.set(moment + timedelta(seconds=settings.reflection_quiet_seconds) + BETWEEN_TURNS)
            reflect()
        return turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("learners", nargs="*", help="only these folders of the tuning part")
    given = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))
    count = cache(lambda text: len(tokenizer.encode(text).ids))
    padding, chats, reflections = Padding(given.folder), Meter(count), Meter(count)
    turns = sum(_play(one, padding, chats, reflections) for one in read_part("tuning", given.learners))
    print(
        f"| For {turns} messages | Calls | Prompt, mean / most | Read from the cache | Written to it | Reply |"
    )
    for name, meter in (("Chats", chats), ("Reflections", reflections)):
        calls = len(meter.prompts)
        means = " | ".join(f"{total / calls:,.0f}" for total in (meter.read, meter.written, meter.replies))
        print(f"| {name} | {calls} | {sum(meter.prompts) / calls:,.0f} / {max(meter.prompts):,} | {means} |")
    print(
        f"\n| Dollars for 1,000 messages | No cache | Cache | And {REASONING_TOKENS:,} of reasoning a call |"
    )
    cases = ((0, False), (0, True), (REASONING_TOKENS, True))
    for model, prices in PRICES.items():
        bills = (chats.dollars(prices, *case) + reflections.dollars(prices, *case) for case in cases)
        print(f"| {model} | " + " | ".join(f"{1000 * bill / turns:.2f}" for bill in bills) + " |")


if __name__ == "__main__":
    main()
