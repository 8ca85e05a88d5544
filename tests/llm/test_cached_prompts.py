"""The tutor's real prompts, as a provider with a prompt cache gets them."""

import pytest

from meno.web.app import create_app
from tests.support.learner import Learner

# Each changes what Meno knows of the learner.
MESSAGES = (
    "My name is Bo. How do I loop over a list?",
    "Why do I get IndexError: list index out of range?",
    "My exam is on 12 January. What is recursion?",
    "And how do dictionaries work?",
)


@pytest.mark.sqlite_only
def test_what_one_turn_writes_to_the_cache_the_next_one_reads(open_service, llm):
    service = open_service(llm_base_url=None, llm_model=None, OPENAI_API_KEY="key")
    bo, conversation = Learner(create_app(service)), {}
    for message in MESSAGES:
        conversation = {"conversation_id": bo.chat(message, **conversation)["conversation_id"]}
    points = [
        [at for at, turn in enumerate(request["messages"]) if "prompt_cache_breakpoint" in str(turn)]
        for request in llm.raw_requests
    ]
    prompts = [request["messages"] for request in llm.requests]
    assert points == [[0], [0, 1], [0, 1, 3], [0, 3, 5]]
    for turn in range(len(MESSAGES) - 1):
        end = points[turn][-1] + 1
        assert prompts[turn][:end] == prompts[turn + 1][:end]
    assert "> My name is Bo." in prompts[-1][-1]["content"]
