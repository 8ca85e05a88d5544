"""The pages of a course, and a course in the chat, as instructors and learners use them."""

import re
import uuid

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from meno.cli import main
from tests.browser.account_page import PASSWORD, confirm, submit
from tests.browser.chat_page import ChatPage
from tests.browser.test_accessibility import VIEWS, faults_of
from tests.support.courses import Course
from tests.support.learner import Learner

TITLE = "Loops <b>& lists</b>"
NOTES = "# Counting\n\nThe function range(n) counts from zero, and stops just before n."
# The pages differ by their layout and their colours, so one look at the harder pair stands for both.
PHONE = VIEWS[1:]


def let_create(server, name):
    done = CliRunner(env={"MENO_DATA_DIR": str(server.data_dir)}).invoke(main, ["instructor", name])
    assert done.exit_code == 0, done.output


@pytest.fixture(scope="module")
def instructor(live_server):
    name = f"Grace {uuid.uuid4().hex}"
    token = Learner(live_server.url).post("/api/account", 201, name=name, password=PASSWORD)["token"]
    let_create(live_server, name)
    return Learner(live_server.url, token)


def join(chat, course):
    chat.api("POST", "session")
    chat.api("POST", "courses/join", {"code": course.code})


def test_an_instructor_gets_from_nothing_to_a_link_and_runs_the_course(chat, live_server):
    page, name = chat.page, f"Grace {uuid.uuid4().hex}"
    chat.api("POST", "account", {"name": name, "password": PASSWORD})
    page.goto(f"{chat.url}/courses")
    expect(page.get_by_text(f"meno instructor '{name}'")).to_be_visible()
    expect(page.locator("#courses-entry")).to_be_hidden()

    let_create(live_server, name)
    page.reload()
    expect(page.locator("#courses-entry")).to_be_visible()
    submit(page, "create", title=TITLE)
    link = page.locator("#share a")
    expect(link).to_contain_text(f"{chat.url}/join/")
    expect(page.get_by_role("heading", level=1)).to_have_text(TITLE)
    assert faults_of(page, PHONE) == []
    learner = Learner(chat.url)
    path = "courses/" + learner.post("/api/courses/join", code=link.inner_text(), name="Alan")["id"]

    page.get_by_role("link", name="People").click()
    chat.button("Remove: Alan").click()
    confirm(page, "Remove")
    expect(chat.button("Let back in: Alan")).to_be_visible()
    learner.get(f"/api/{path}", 404)
    chat.button("Let back in: Alan").click()
    expect(page.get_by_role("heading", name="1 learner")).to_be_visible()

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Not yet taught").fill("recursion\n\ncleverness\n")
    expect(page.locator("#avoid-checks p")).to_have_text(
        [re.compile("code: recursion$"), re.compile("checked: cleverness$")]
    )
    chat.api("PATCH", path, {"instructions": "Saved meanwhile by a colleague."})
    submit(page, "settings", daily_questions="5")
    expect(page.get_by_label("Instructions")).to_have_value("Saved meanwhile by a colleague.")
    seen = learner.get(f"/api/{path}")
    assert (seen["avoid"], seen["daily_questions"]) == (["recursion", "cleverness"], 5)


def test_a_visitor_joins_asks_within_the_rules_and_gets_the_instructors_answer(chat, instructor):
    page, course = (
        chat.page,
        Course(instructor, TITLE, strict_only=True, daily_questions=1, language="javascript"),
    )
    instructor.post(f"{course.path}/materials", 201, name="week 1.md", text=NOTES)
    expect(page.locator("#course-line")).to_be_hidden()

    page.goto(f"{chat.url}/join/{course.code.lower()}")
    expect(page.get_by_role("heading", name="Your instructors see")).to_be_visible()
    assert faults_of(page, PHONE) == []
    submit(page, "join", name="Ada")
    page.get_by_role("link", name="Ask the tutor").click()
    expect(chat.tutor).to_have_value("strict")
    expect(chat.language).to_have_value("javascript")
    chat.ask("Does range(n) count from zero, and does it stop before n?")
    expect(page.get_by_role("combobox", name="Course")).to_be_hidden()
    expect(page.locator("#course-line")).to_contain_text("0 of 1 question left today")
    chat.send("And backwards?")
    expect(chat.banner).to_contain_text("You have used today’s questions")
    expect(chat.box).to_have_value("And backwards?")

    conversation = page.url.partition("conversation=")[2]
    chat.api("POST", f"referrals/{conversation}", {})
    [question] = instructor.get(f"{course.path}/questions")["questions"]
    assert question["name"] == "Ada"
    instructor.request("PUT", f"{course.path}/questions/{question['id']}/answer", json={"answer": "Draw it."})
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{chat.url}/?new")
    unread = page.get_by_role("img", name="Your instructor has answered")
    expect(unread).to_be_visible()
    page.get_by_role("combobox", name="Course").select_option(label="No course")
    expect(chat.tutor).to_have_value("normal")
    page.locator(".conversation-row a").click()
    expect(page.locator("#referrals")).to_contain_text("Draw it.")
    expect(unread).to_be_hidden()
    expect(chat.tutor).to_have_value("strict")
    expect(page.locator(".cited a")).to_have_text(re.compile(r"week 1\.md\s+Counting"))
    expect(page.locator(".cited a")).to_have_attribute("href", re.compile(f"/courses/{course.id}/materials/"))


def test_a_course_that_has_closed_says_so_and_keeps_the_learners_words(chat, instructor):
    page, course = chat.page, Course(instructor)
    join(chat, course)
    chat = ChatPage(page, f"{chat.url}/?course={course.id}")
    course.set(archived=True)
    chat.send("What is a list?")
    expect(chat.banner).to_contain_text("This course is archived")
    chat.button("Ask outside the course").click()
    expect(page.locator("#course-line")).to_be_hidden()
    chat.button("Send").click()
    expect(chat.saved).to_have_count(1)
    assert [body.get("course_id") for body in chat.sent] == [course.id, None]

    [member] = (one for one in course.people()["members"] if not one["you"])
    instructor.delete(f"{course.path}/members/{member['id']}")
    for address, heading in [
        (f"join/{course.code}", "You were removed from this course"),
        (f"join/{Course(instructor, guests=False).code}", "You need an account to join"),
        ("join/nonsense", "This link leads to no course"),
        (f"courses/{course.id}", "You are not in this course"),
    ]:
        page.goto(f"{chat.url}/{address}")
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
