"""How well an import tells conversations about programming from others, when they have no code block.

python -m benchmarks.import_topics [DATA/recall]
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from meno.core.fields import now
from meno.search.conversation_language import language_of_code
from meno.search.embedding import Embedder, OnnxEmbedder
from meno.transfer.programming import reads_as_programming
from meno.transfer.transcripts import Turn

_SAMPLED = 150
# A title, a question and an answer.
Example = tuple[str, ...]


def _sets(recall: Path | None) -> Iterator[tuple[str, bool, list[Example]]]:
    lines = (Path(__file__).parent / "data/chat_topics.txt").read_text(encoding="utf-8").splitlines()
    for sign in "+-":
        yield "chat_topics", sign == "+", [tuple(line[2:].split(" | ")) for line in lines if line[0] == sign]
    for name in ("conala", "conala_intl", "codenn", "locomo") if recall else ():
        suite = json.loads(Path(recall or "", f"{name}.json").read_bytes())
        is_programming = name != "locomo"
        # Their answers are code blocks, which would give them away.
        found = [
            ("", exchange["question"], "" if is_programming else exchange["answer"])
            for learner in suite["learners"]
            for exchange in learner["exchanges"]
        ]
        yield name, is_programming, [*found[:: max(1, len(found) // _SAMPLED)][:_SAMPLED]]


def _is_ticked(embedder: Embedder, title: str, question: str, answer: str) -> bool:
    has_code = language_of_code(title, [(question, answer)]) is not None
    return has_code or reads_as_programming(embedder, title, [Turn("", question, answer, now())])


def main() -> None:
    embedder = OnnxEmbedder()
    for name, is_programming, examples in _sets(Path(sys.argv[1]) if sys.argv[1:] else None):
        wrong = [example for example in examples if _is_ticked(embedder, *example) != is_programming]
        kind = "programming" if is_programming else "other"
        print(f"{name}, {kind}: {len(examples) - len(wrong)} of {len(examples)} right")
        for example in wrong[:8]:
            print(f"    {example[1][:90]!r}")


if __name__ == "__main__":
    main()
