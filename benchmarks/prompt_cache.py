"""The tokens of a turn with a hosted model, and how many of them a provider's prompt cache serves.

python -m benchmarks.prompt_cache DATA [LEARNER ...]

Plays the tuning part of `benchmarks.dialogues` as a server with OpenAI's key does, with replies filled up as in
`benchmarks.turn_cost`. Each request, as it was sent, goes through a model of the provider's cache: a start of
1,024 tokens or more that ends at a cache point is written, and is read when it comes again, byte for byte, within
the conversation. Tokens are counted with SmolLM2's tokenizer, as OpenAI's is not at hand.
"""

import argparse
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any
from unittest.mock import patch

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.dialogues.corpus import Dialogue, read_part
from benchmarks.dialogues.playing import BETWEEN_TURNS, Clock
from benchmarks.turn_cost import Padding
from meno.core import fields
from meno.llm.builtin.source import REVISIONS, SMALLER
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.scripted_llm import ScriptedLLM
from tests.support.server import clean_environment

LEAST_CACHED_TOKENS = 1024
MESSAGE_TOKENS = 4
# Of the price of a plain prompt token, for gpt-6.1-terra.
READ_PRICE, WRITE_PRICE = 0.05, 1.25
LONG_FROM_TURN = 6

Count = Callable[[str], int]


def _usage(request: dict[str, Any], held: set[tuple[str, ...]], count: Count) -> Counter[str]:
    contents = [message["content"] for message in request["messages"]]
    texts = tuple(content if isinstance(content, str) else content[0]["text"] for content in contents)
    sizes = accumulate(count(text) + MESSAGE_TOKENS for text in texts)
    starts = {texts[: at + 1]: size for at, size in enumerate(sizes)}
    marked = [start for start, content in zip(starts, contents, strict=True) if not isinstance(content, str)]
    repeated = max((starts[start] for start in marked if start in held), default=0)
    read = repeated * (repeated >= LEAST_CACHED_TOKENS)
    written = starts[marked[-1]] - read if starts[marked[-1]] >= LEAST_CACHED_TOKENS else 0
    held.update(marked)
    return Counter(prompt=starts[texts], repeated=repeated, read=read, written=written)


def _turns(
    learner: Learner, llm: ScriptedLLM, dialogue: Dialogue, padding: Padding, count: Count
) -> Iterator[Counter[str]]:
    choices, held = {"agent_type": dialogue.tutor, "language": dialogue.language}, set()
    for place, (message, answer) in enumerate(
        turn for problem in dialogue.problems for turn in problem.turns
    ):
        Clock.set(dialogue.start + place * BETWEEN_TURNS)
        llm.reset()
        llm.default = padding.filled(answer, dialogue)
        choices["conversation_id"] = learner.chat(message, **choices)["conversation_id"]
        usage = sum((_usage(request, held, count) for request in llm.raw_requests), Counter())
        yield usage + Counter(turns=1, reply=count(llm.default) * len(llm.requests))


def _row(label: str, total: Counter[str]) -> str:
    plain = total["prompt"] - total["read"] - total["written"]
    paid = plain + READ_PRICE * total["read"] + WRITE_PRICE * total["written"]
    each = [f"{total[part] / total['turns']:,.0f}" for part in ("prompt", "read", "written", "reply")]
    shares = [f"{part / total['prompt']:.0%}" for part in (total["repeated"], paid)]
    return f"| {label} | {total['turns']} | {' | '.join(each + shares)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("learners", nargs="*", help="only these folders of the tuning part")
    given = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(SMALLER, "tokenizer.json", revision=REVISIONS[SMALLER]))
    padding, count = Padding(given.folder), cache(lambda text: len(tokenizer.encode(text)))
    every, late = Counter(), Counter()
    for history in read_part("tuning", given.learners):
        Clock.set(history.dialogues[0].start)
        with (
            ScriptedLLM() as llm,
            tempfile.TemporaryDirectory() as folder,
            patch.object(fields, "datetime", Clock),
        ):
            environment = clean_environment(
                MENO_REFLECTION="off", OPENAI_API_KEY="scripted", OPENAI_BASE_URL=llm.base_url
            )
            with (
                patch.dict(os.environ, environment, clear=True),
                closing(
                    Service(Settings(_env_file=None, data_dir=Path(folder, "data"), rate_limits=False))
                ) as service,
            ):
                learner = Learner(create_app(service))
                for dialogue in history.dialogues:
                    for turn, usage in enumerate(_turns(learner, llm, dialogue, padding, count), 1):
                        every += usage
                        late += usage if turn >= LONG_FROM_TURN else Counter()
    print("| | Turns | Prompt | Read | Written | Reply | Repeats | Prompt's price, against no cache |")
    print(_row("Every turn", every))
    if late:
        print(_row(f"From turn {LONG_FROM_TURN} of a conversation", late))


if __name__ == "__main__":
    main()
