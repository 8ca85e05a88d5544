import threading

import pytest
import requests

from meno.tutor.guard import OWN_HINT
from tests.support.learner import Learner, document
from tests.support.scripted_llm import Reply
from tests.support.server import eventually

BUG = "Why does my loop raise IndexError on range(len(items) + 1)?"
FIX = "The last index is len(items) - 1, so drop the + 1."
AGAIN = "I get an IndexError in my for loop again"


def prompt_of(llm):
    return "\n".join(message["content"] for message in llm.requests[-1]["messages"])


def test_a_new_conversation_is_answered_with_the_earlier_exchange_in_view(ada, llm):
    llm.script(FIX)
    first = ada.chat(BUG)
    second = ada.chat(AGAIN)
    assert (first["reply"], first["recalled"]) == (FIX, [])
    assert second["conversation_id"] != first["conversation_id"]
    [memory] = second["recalled"]
    assert (memory["id"], memory["question"], memory["answer"]) == (first["id"], BUG, FIX)
    assert (memory["agent_type"], memory["language"], memory["difficulty"]) == (
        "normal",
        "python",
        "beginner",
    )
    assert f"On {memory['created_at'][:10]} I asked you:\n> {BUG}\nYou answered:\n> {FIX}" in prompt_of(llm)


def test_another_learner_tutor_or_language_recalls_nothing(ada, outsider, llm):
    llm.script(FIX)
    ada.chat(BUG)
    for learner, choices in ((outsider, {}), (ada, {"agent_type": "strict"}), (ada, {"language": "java"})):
        assert learner.recalls(AGAIN, **choices) == []
        assert FIX not in prompt_of(llm)


def test_a_learner_id_in_the_body_is_not_believed(ada, outsider):
    ada.chat(BUG)
    assert outsider.recalls(AGAIN, learner_id=ada.id) == []


def test_spellings_of_one_language_share_their_memories(ada):
    first = ada.chat(BUG, language="c-sharp")
    assert ada.recalls(AGAIN, language=" C# ") == [first["id"]]


def test_turns_of_the_conversation_are_context_and_take_no_recall_slot(ada, llm):
    llm.script(FIX)
    first = ada.chat(BUG, language="rust", difficulty="advanced")
    second = ada.chat(AGAIN, conversation_id=first["conversation_id"])
    assert second["recalled"] == []
    assert [m["content"] for m in llm.requests[-1]["messages"][1:]] == [BUG, FIX, AGAIN]
    stored = ada.get(f"/api/memories/{second['id']}")
    assert (stored["language"], stored["difficulty"]) == ("rust", "advanced")


def test_a_conversation_keeps_its_tutor_and_its_owner(ada, outsider):
    conversation = ada.chat(BUG, agent_type="strict")["conversation_id"]
    assert "strict" in ada.chat(AGAIN, 409, conversation_id=conversation, agent_type="normal")["detail"]
    outsider.chat(AGAIN, 404, conversation_id=conversation)
    outsider.get(f"/api/conversations/{conversation}", 404)


def test_the_stream_carries_the_reply_and_ends_once_it_is_stored(ada, llm):
    llm.script(Reply(chunks=["Use ", "`len`", " here."]))
    events = ada.stream(BUG)
    assert (events[0][0], events[-1][0]) == ("start", "done")
    assert "".join(data["text"] for name, data in events if name == "delta") == "Use `len` here."
    assert ada.get(f"/api/memories/{events[-1][1]['id']}")["answer"] == "Use `len` here."


def test_the_strict_tutors_code_is_neither_streamed_nor_stored(ada, llm):
    llm.script(Reply(chunks=["Try this:\n`", "``python\nreturn items[::", "-1]\n``", "`\nWhat changes?"]))
    llm.script("Which end would you start from?")
    events = ada.stream("How do I reverse a list?", agent_type="strict")
    assert "::" not in str(events) + str(ada.exchanges())
    assert events[-1][1]["reply"] == "Which end would you start from?"


@pytest.mark.parametrize("reply", [Reply(status=401), Reply(chunks=["Half ", "an", " answer"], fail_after=2)])
def test_a_model_failure_is_an_error_and_is_never_stored(ada, llm, reply):
    llm.script(reply)
    assert ada.chat(BUG, 502)["code"].startswith("model_")
    assert ada.exchanges() == []


def test_a_failure_in_mid_stream_is_an_error_event(ada, llm):
    llm.script(Reply(chunks=["Half ", "an", " answer"], fail_after=2))
    assert ada.stream(BUG)[-1][0] == "error"
    assert ada.exchanges() == []


def test_reasoning_with_only_a_closing_tag_is_not_the_answer(ada, llm):
    llm.script(Reply(chunks=["The user is confused. ", "</think>", "Drop the + 1."]))
    assert ada.chat(BUG)["reply"] == "Drop the + 1."


def test_a_retried_send_is_answered_once_and_stored_once(ada, llm):
    llm.script(Reply(chunks=list("slow reply"), delay=0.05))
    replies = []
    sends = [
        threading.Thread(target=lambda: replies.append(ada.chat(BUG, request_id="r1"))) for _ in range(3)
    ]
    for send in sends:
        send.start()
    for send in sends:
        send.join()
    assert replies == [replies[0]] * 3
    assert (len(llm.requests), len(ada.exchanges())) == (1, 1)
    ada.chat("Something else", 409, request_id="r1")
    ada.chat(BUG, 409, request_id="r1", agent_type="strict")


def test_a_paste_beyond_the_budget_is_shortened_aloud_and_stored_whole(ada, llm, service):
    code = "".join(f"    total_{n} = values[{n}] * {n}\n" for n in range(700))
    message = f"Here is my code\n{code}Why is the total wrong?\n{code}Thanks"
    reply = ada.chat(message)
    assert "too long" in reply["notices"][0]
    assert "Why is the total wrong?" in prompt_of(llm)
    assert service.model.count_tokens(prompt_of(llm)) <= service.model.budget.prompt
    assert ada.exchanges()[0]["question"] == message


def test_indentation_reaches_the_model_and_the_ledger(ada, llm):
    message = "    def f(x):\n\treturn x  \n"
    ada.chat(message)
    assert llm.requests[-1]["messages"][-1]["content"] == ada.exchanges()[0]["question"] == message


def test_nul_and_lone_surrogates_are_cleaned(ada):
    ada.chat("a\0b \ud83d sorting")
    assert ada.exchanges()[0]["question"] == "ab \ufffd sorting"


def test_a_long_conversation_is_read_back_in_pages(ada):
    ada.remember(*({"question": f"step {n}", "answer": "ok", "conversation_id": "c"} for n in range(45)))
    seen, query = [], ""
    while True:
        page = ada.get(f"/api/conversations/c{query}")
        seen[:0] = [exchange["question"] for exchange in page["exchanges"]]
        if not page["earlier"]:
            break
        query = f"?before={page['earlier']}"
    assert seen == [f"step {n}" for n in range(45)]


def begin_slow_reply(learner, llm, **choices):
    llm.script(Reply(chunks=["The first part. ", "never sent"], hang_after=1))
    response = learner.open_stream(BUG, choices=choices, stream=True)
    lines = response.iter_lines(chunk_size=None)
    next(line for line in lines if b"The first part." in line)
    return response, lines


def test_stop_keeps_the_partial_reply_as_context_but_not_as_a_memory(live_server, llm):
    ada = Learner(live_server.url)
    _response, lines = begin_slow_reply(ada, llm, request_id="r1")
    Learner(live_server.url).post("/api/chat/stop", 404, request_id="r1")
    ada.post("/api/chat/stop", 204, request_id="r1")
    [stopped] = ada.exchanges()
    assert (stopped["stopped"], stopped["answer"]) == (True, "The first part. ")
    assert any(b'"stopped": true' in line for line in lines)
    assert ada.finds(BUG) == []
    ada.chat("Go on", conversation_id=stopped["conversation_id"])
    assert "The first part. \n[The learner stopped this reply.]" in prompt_of(llm)


def test_a_closed_tab_cancels_generation_and_a_retry_replaces_the_partial_reply(live_server, llm):
    ada = Learner(live_server.url)
    response, _ = begin_slow_reply(ada, llm, request_id="r1")
    response.close()
    eventually(lambda: llm.cancelled == 1)
    llm.script(FIX)
    ada.chat(BUG, request_id="r1")
    assert [(e["answer"], e["stopped"]) for e in ada.exchanges()] == [(FIX, False)]


def test_a_plain_json_client_that_hangs_up_cancels_generation(live_server, llm):
    llm.script(Reply(chunks=["a", "b"], hang_after=1))
    ada = Learner(live_server.url)
    headers = {"Authorization": f"Bearer {ada.token}"}
    with pytest.raises(requests.Timeout):
        requests.post(f"{live_server.url}/api/chat", json={"message": BUG}, headers=headers, timeout=1)
    eventually(lambda: llm.cancelled == 1)
    ada.chat(BUG)
    assert len(ada.exchanges()) == 1


def test_the_model_is_named_without_a_credential(app):
    assert document(app.test_client().get("/api/model"))["name"] == "scripted"


def test_the_strict_tutor_may_quote_the_learners_earlier_lines_but_not_mend_them(ada, llm):
    quoting = "You wrote:\n```\nfor i in range(len(items) + 1):\n```\nWhere does it end?"
    llm.script("What do you see?", quoting, *["Write `total = 0` first."] * 2)
    conversation = ada.chat("total = 1\nfor i in range(len(items) + 1):", agent_type="strict")[
        "conversation_id"
    ]
    assert ada.chat("Why?", conversation_id=conversation)["reply"] == quoting
    assert ada.chat("And?", conversation_id=conversation)["reply"].startswith(OWN_HINT)
