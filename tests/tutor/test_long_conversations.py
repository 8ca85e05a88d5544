"""A conversation keeps its task and its files, whatever the model's budget."""

import pytest

from meno.llm.tokens import estimate_tokens
from meno.programs.files import Files
from meno.web.app import create_app
from tests.support.learner import Learner

pytestmark = pytest.mark.sqlite_only

BUDGETS = pytest.mark.parametrize("budget", [24_000, 2800, 1024])
TASK = "my assignment: write parking_fee(hours). first hour is free, then 3 euros an hour, capped at 17 euros a day"
ANSWER = "Think about what happens at the boundary, and try it with a small number first. " * 3
GOODS = (
    "apple brick candle drum easel flute grape hinge ivory jacket kettle lemon mirror nail olive pencil quilt"
)


def function(good, rate):
    return f"def price_of_{good}(count):\n    total = count * {rate}\n    print('{good}', total)\n    return total\n"


def shop(kettle=777):
    return (
        "\n".join(function(g, kettle if g == "kettle" else n) for n, g in enumerate(GOODS.split()))
        + "\n"
        + "\n".join(function(f"spare{n}", n) for n in range(6))
    )


def attached(name, code):
    return f"{name}:\n```py\n{code}```\n"


class Talk:
    def __init__(self, learner, llm, budget):
        self.learner, self.llm, self.budget, self.id, self.notices = learner, llm, budget, None, []

    def say(self, message, **more):
        """Returns the prompt."""
        reply = self.learner.chat(message, conversation_id=self.id, **more)
        self.id, self.notices = reply["conversation_id"], [*self.notices, *reply["notices"]]
        self.messages = [message["content"] for message in self.llm.requests[-1]["messages"]]
        assert sum(estimate_tokens(text) + 5 for text in self.messages) <= self.budget
        return "\n".join(self.messages)

    def having_said(self, *questions, problem=True):
        turns = [
            {
                "id": f"turn{n}",
                "question": question,
                "answer": ANSWER,
                "conversation_id": "talk",
                "problem_id": "turn0" if n and problem else None,
                "created_at": f"2026-01-05T10:{n // 60:02}:{n % 60:02}+00:00",
            }
            for n, question in enumerate(questions)
        ]
        self.learner.remember(*turns)
        self.id = "talk"


@pytest.fixture
def talk(open_service, llm, budget):
    service = open_service(llm_prompt_tokens=budget, llm_memory_tokens=min(3000, budget // 5))
    return Talk(Learner(create_app(service)), llm, budget)


def tries(count):
    return [f"is it {n}" for n in range(count)]


@BUDGETS
def test_the_task_stays_after_a_vague_opener_and_history_fills_the_rest(talk, budget):
    talk.having_said("hi i need help with my hw", TASK, *tries(40))
    prompt = talk.say("wait what was the cap again")
    assert TASK in prompt and "is it 39" in prompt
    assert ("is it 0" in prompt) == (budget == 24_000) == ("Earlier turns are left out" not in prompt)
    assert budget == 24_000 or estimate_tokens(prompt) > 0.6 * budget
    start = talk.messages[:3]
    assert TASK in talk.say("oh ok and then") and talk.messages[:3] == start
    assert len(talk.notices) == (budget != 24_000)
    assert "capped at 17 euros" in talk.say("i get this\n" + "some words of output\n" * 2000)


@BUDGETS
def test_the_function_that_is_asked_about_is_in_view(talk, budget):
    kettle = function("kettle", 777).strip()
    assert kettle in talk.say(f"whats wrong with price_of_kettle\n\n{attached('shop.py', shop())}")
    assert function("grape", 6).strip() in talk.say("and the grape one?")
    assert function("grape", 6).strip() in talk.say("why")
    assert function("hinge", 7).strip() in talk.say("explain line 37 pls")
    assert function("mirror", 12).strip() in talk.say("what about price_of_miror")
    assert ["shop.py" in notice for notice in talk.notices] == [True] * (budget == 1024)


@BUDGETS
@pytest.mark.parametrize(
    "again", [attached("shop.py", shop(888)), f"changed it\n{shop(888)}"], ids=["file", "paste"]
)
def test_only_the_latest_version_is_shown_however_long_ago_it_came(talk, again):
    talk.having_said(attached("shop.py", shop()), again, *tries(34))
    prompt = talk.say("look at price_of_kettle again")
    assert "count * 888" in prompt and "count * 777" not in prompt
    assert "-    total = count * 777\n+    total = count * 888" in talk.say("it worked before, what broke")


@BUDGETS
def test_a_task_in_the_comments_of_a_replaced_program_stays(talk):
    body = "    if hours < 1:\n        return 0\n    return {}\n"
    starter = f'def parking_fee(hours):\n    """{TASK}"""\n{body.format("None")}'
    talk.having_said(starter, f"def parking_fee(hours):\n{body.format('hours * 3')}", *tries(20))
    prompt = talk.say("is it 21")
    assert TASK in prompt and "hours * 3" in prompt and "return None" not in prompt


@BUDGETS
def test_an_incognito_conversation_keeps_its_task_and_is_told_once(talk, budget):
    history = [{"question": question, "answer": ANSWER} for question in (TASK, *tries(40))]
    assert TASK in talk.say("what was the cap", incognito=True, history=history)
    assert talk.notices == []
    if budget == 1024:
        for turns in range(1, 9):
            talk.say(history[turns]["question"], incognito=True, history=history[:turns])
        assert len(talk.notices) == 1
    assert "200" in talk.learner.chat("hi", 400, incognito=True, history=history * 5)["detail"]


@pytest.mark.parametrize("budget", [1024])
def test_a_task_that_is_too_long_keeps_its_ends_and_the_learner_is_told(talk):
    talk.having_said(
        f"{TASK}. {'Mind the style guide of the course. ' * 200}Hand it in by Friday.", "is it 1"
    )
    prompt = talk.say("is it 2")
    assert TASK in prompt and "by Friday" in prompt and "left out" in prompt
    talk.say("is it 3")
    assert ["task is too long" in notice for notice in talk.notices] == [True]


def test_a_function_or_another_program_does_not_replace_a_file():
    other = "for n in range(3):\n    print(n)\n    print(n * n)\nprint('done')"
    files = Files([attached("shop.py", shop()), function("kettle", 5), other, attached("copy.py", shop())])
    assert [file.turn for file in files.latest] == [3, 2, 0] and len(files.next_version) == 1
    files = Files([attached("shop.py", shop()), function("kettle", 5)])
    assert files.rewritten_in(files.latest[1]) == {"price_of_kettle"}
