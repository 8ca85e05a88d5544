"""Sending a conversation to the instructors, and getting their answer."""

import json

import pytest

from meno.courses import referrals
from meno.web.app import create_app
from tests.support.attachments import attached, screenshot
from tests.support.courses import PASSWORD, Course, new_account
from tests.support.learner import document


@pytest.fixture
def sent(course, member):
    """The conversation's id, and the address of the question that the instructors got."""
    member.chat("I use vim, and my cat is called Quokka. Why does my loop never end?")
    conversation = member.chat("Why does my while loop never end?", course_id=course.id)["conversation_id"]
    member.post(f"/api/referrals/{conversation}", note="Is this on the exam?")
    return conversation, f"{course.path}/questions/{inbox(course)[0]['id']}"


def inbox(course):
    return course.instructor.get(f"{course.path}/questions")["questions"]


def answer(course, question, text, status=200):
    return document(course.instructor.request("PUT", f"{question}/answer", json={"answer": text}), status)


def test_the_instructor_sees_what_was_sent_and_the_learner_gets_the_answer(course, member, sent):
    conversation, question = sent
    member.chat("And a later secret", conversation_id=conversation)
    opened = course.instructor.get(question)
    assert (opened["name"], opened["note"]) == ("Alan", "Is this on the exam?")
    assert [turn["question"] for turn in opened["turns"]] == ["Why does my while loop never end?"]
    assert [word for word in ("Quokka", "vim", member.id, conversation) if word in json.dumps(opened)] == []
    assert course.instructor.get("/api/referrals")["waiting"] == 1

    answer(course, question, "**Yes** <script>")
    [got] = member.get(f"/api/referrals/{conversation}")["referrals"]
    assert "<strong>Yes</strong> &lt;script&gt;" in got["answer_html"]
    assert [one["answer"] for one in member.get("/api/export")["referrals"]] == ["**Yes** <script>"]
    assert member.get("/api/referrals") == {"unread": [conversation], "waiting": 0}
    member.patch(f"/api/referrals/{conversation}", 204)
    assert [one["unread"] for one in member.get(f"{course.path}/answers")["answers"]] == [False]

    kept = member.delete(f"/api/referrals/{conversation}", 200)["referrals"]
    assert [(one["withdrawn"], one["answer"]) for one in kept] == [(True, "**Yes** <script>")]
    assert inbox(course) == []
    course.instructor.get(question, 404)


@pytest.mark.sqlite_only
def test_a_turn_that_was_reworded_or_imported_is_not_shown(course, member, sent):
    conversation, question = sent
    member.patch(f"/api/memories/{member.exchanges()[-1]['id']}", question="Words from after it was sent")
    opened = course.instructor.get(question)
    assert (opened["turns"], opened["missing"]) == ([], 1)

    member.remember({"question": "Forged", "answer": "Forged", "conversation_id": conversation})
    member.post(f"/api/referrals/{conversation}")
    [again] = inbox(course)
    assert len(course.instructor.get(f"{course.path}/questions/{again['id']}")["turns"]) == 1


@pytest.mark.parametrize("how", ["withdrawn", "deleted", "removed", "erased"])
def test_it_goes_with_its_conversation_and_its_learner(course, member, sent, how):
    conversation, question = sent
    {
        "withdrawn": lambda: member.delete(f"/api/referrals/{conversation}", 200),
        "deleted": lambda: member.delete(f"/api/conversations/{conversation}"),
        "removed": lambda: course.remove(member),
        "erased": lambda: member.delete("/api/me"),
    }[how]()
    assert inbox(course) == []
    answer(course, question, "Too late", 404)


def test_it_follows_a_guest_into_their_account(app, course, member, sent):
    account = new_account(app, "Alan Turing")
    member.post("/api/account/sign-in", name="Alan Turing", password=PASSWORD, merge=True)
    answer(course, sent[1], "Still here")
    assert len(course.instructor.get(sent[1])["turns"]) == 1
    assert account.get("/api/referrals")["unread"] == [sent[0]]


@pytest.mark.sqlite_only
def test_what_cannot_be_sent_is_refused_with_the_reason(course, member, sent, monkeypatch):
    private = member.exchanges()[0]["conversation_id"]
    assert "Only a conversation of a course" in member.post(f"/api/referrals/{private}", 409)["detail"]
    assert answer(course, sent[1], " ", 400)["field"] == "answer"
    monkeypatch.setattr(referrals, "MOST_WAITING", 1)
    another = member.chat("What is a set?", course_id=course.id)["conversation_id"]
    assert "waiting for an answer" in member.post(f"/api/referrals/{another}", 409)["detail"]
    course.set(archived=True)
    assert "archived" in member.post(f"/api/referrals/{sent[0]}", 409)["detail"]
    assert len(inbox(course)) == 1


@pytest.mark.sqlite_only
def test_the_instructor_gets_only_the_pictures_that_were_sent(open_service):
    course = Course(new_account(create_app(open_service(llm_sees_pictures=True)), "Grace", may_create=True))
    member, conversation = course.join(), None
    shots = [attached(member, "shot.png", screenshot(colour=colour)) for colour in ("teal", "red")]
    for shot in shots:
        choices = {"course_id": course.id, "conversation_id": conversation, "pictures": [shot["picture"]]}
        conversation = member.chat(f"Why?\n\n{shot['text']}", **choices)["conversation_id"]
        if not inbox(course):
            member.post(f"/api/referrals/{conversation}")
    question = f"{course.path}/questions/{inbox(course)[0]['id']}"
    first, later = (f"{question}/pictures/{shot['picture']['id']}" for shot in shots)
    assert f'src="{first}"' in course.instructor.get(question)["turns"][0]["question_html"]
    assert [course.instructor.request("GET", path).status_code for path in (first, later)] == [200, 404]
