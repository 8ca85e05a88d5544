from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

HOSTILE = '<img src=x onerror="window.pwned=1"><script>window.pwned=1</script>'


def remembered(question, days_ago=0, answer="Here is how.", **traits):
    moment = datetime.now(UTC) - timedelta(days=days_ago)
    return {"question": question, "answer": answer, "created_at": moment.isoformat(), **traits}


@pytest.fixture
def open_memory(chat):
    def open_it(*exchanges, at="#exchanges", **more):
        chat.api("POST", "session")
        chat.api("POST", "import", {"exchanges": list(exchanges), **more})
        chat.page.goto(f"{chat.url}/memory{at}")
        return chat.page

    return open_it


def questions(page):
    return page.locator("#memories [data-part=question]")


def confirm(page, action):
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def test_a_stranger_sees_an_empty_page_and_a_failure_can_be_retried(chat):
    page = chat.page
    page.context.clear_cookies()
    page.route("**/api/memories/summary", lambda route: route.fulfill(status=500, json={}))
    page.route("**/api/{notes,notes/former}", lambda route: route.fulfill(json={"notes": []}))
    page.route("**/api/me/retention", lambda route: route.fulfill(json={"days": None}))
    page.goto(f"{chat.url}/memory")
    expect(page.get_by_role("heading", name="Your memories could not be loaded")).to_be_visible()

    page.unroute_all()
    page.locator("#overview-failure").get_by_role("button", name="Try again").click()
    expect(page.get_by_role("heading", name="Nothing remembered yet")).to_be_visible()
    assert page.context.cookies() == []

    page.goto(f"{chat.url}/memory?open=nothing")
    expect(page.get_by_text("It has been deleted or replaced, or is not yours.")).to_be_visible()


def test_memories_are_paged_filtered_and_searched_by_meaning(open_memory, chat):
    page = open_memory(
        remembered("Why does the borrow checker reject this?", 40, language="rust", tags=["work"]),
        remembered("How do I reverse a list?", 30, pinned=True, importance=9),
        *(remembered(f"What does HTTP status {400 + n} mean?") for n in range(20)),
    )
    expect(questions(page)).to_have_count(20)
    chat.button("Show more").click()
    expect(questions(page)).to_have_count(22)
    expect(page.get_by_role("link", name="How do I reverse a list?")).to_be_focused()

    page.get_by_role("button", name="Filters").first.click()
    for label, option, found in [
        ("Language", "Rust", "borrow"),
        ("Pinned", "Pinned", "reverse"),
        ("Least importance", "8", "reverse"),
    ]:
        page.get_by_role("combobox", name=label).select_option(label=option)
        expect(questions(page)).to_have_count(1)
        expect(questions(page)).to_contain_text(found)
        chat.button("Clear search and filters").click()
    page.get_by_label("Until").fill((datetime.now(UTC) - timedelta(days=10)).date().isoformat())
    expect(questions(page)).to_have_count(2)
    page.get_by_label("Tag", exact=True).fill("work")
    expect(questions(page)).to_have_count(1)
    chat.button("Clear search and filters").click()

    page.get_by_label("Search your memories").fill("put a list in backwards order")
    expect(questions(page).first).to_have_text("How do I reverse a list?")
    expect(page.locator(".match").first).to_contain_text("% similar: close in meaning")
    chat.button("Show weaker matches").click()
    expect(questions(page)).to_have_count(22)
    page.get_by_label("Least similarity").select_option(label="90%")
    expect(page.get_by_role("heading", name="No memory matches")).to_be_visible()


def test_a_memory_is_opened_pinned_tagged_and_deleted_by_keyboard(open_memory, chat):
    page = open_memory(
        remembered(
            "How do I reverse a list?", answer="```python\nxs[::-1]\n```", id="a", conversation_id="c"
        ),
        remembered("How can a list be reversed in place?", 1),
    )
    detail = page.locator("#detail")
    link = page.locator("#memories").get_by_role("link", name="How do I reverse a list?")
    link.press("Enter")
    expect(detail.locator(".code-block pre")).to_have_text("xs[::-1]")
    expect(detail.get_by_role("link", name="reversed in place")).to_be_visible()
    expect(detail.get_by_role("link", name="Open in its conversation")).to_have_attribute(
        "href", "/?conversation=c&exchange=a"
    )

    chat.button("Pin").first.press("Enter")
    expect(chat.button("Pin").first).to_have_attribute("aria-pressed", "true")
    for tag in ("Exam", "slices"):
        page.get_by_label("New tag").fill(tag)
        page.keyboard.press("Enter")
        expect(chat.button(f"Remove the tag {tag.lower()}")).to_be_visible()
    chat.button("Remove the tag slices").press("Enter")
    expect(chat.button("Remove the tag slices")).to_be_hidden()
    stored = chat.api("GET", "memories/a")
    assert (stored["pinned"], stored["tags"]) == (True, ["exam"])

    page.go_back()
    expect(link).to_be_focused()
    expect(page.locator("#memories li").first).to_contain_text("#exam")

    page.goto(f"{chat.url}/memory?open=a")
    chat.button("Delete").press("Enter")
    confirm(page, "Delete")
    expect(questions(page)).to_have_text(["How can a list be reversed in place?"])
    assert len(chat.stored_questions()) == 1


def test_notes_are_added_corrected_traced_and_deleted(open_memory, chat):
    page = open_memory(
        remembered("Remember that I am on Windows", id="a"),
        notes=[{"text": "I am on Windows", "source_id": "a"}],
        at="#notes",
    )
    notes, box = page.locator("#notebook [data-part=text]"), page.get_by_label("New note")
    page.get_by_role("link", name="Where you said it").click()
    expect(page.locator(".detail-question")).to_have_text("Remember that I am on Windows")
    chat.button("All memories").click()

    box.fill("x" * 501)
    box.press("Enter")
    expect(page.locator("#note-text-fault")).to_contain_text("500")
    box.fill("My goal is a chess engine")
    box.press("Enter")
    chat.button("Correct the note: My goal is a chess engine").click()
    page.get_by_role("textbox", name="Corrected note").fill("My goal is a compiler")
    page.keyboard.press("Enter")
    expect(notes).to_have_text(["My goal is a compiler", "I am on Windows"])

    chat.button("Delete the note: I am on Windows").click()
    confirm(page, "Delete")
    expect(notes).to_have_text(["My goal is a compiler"])


def test_forgetting_and_retention_act_only_after_a_preview(open_memory, chat):
    page = open_memory(
        remembered("A faded question", 400, importance=2),
        remembered("An important question", 400, importance=9),
        remembered("A pinned question", 400, pinned=True),
        at="#forgetting",
    )
    page.get_by_label("Days to keep memories").fill("30")
    chat.button("Preview").click()
    expect(page.locator("#retention")).to_contain_text("This would delete 2 memories")
    assert chat.api("GET", "me/retention")["days"] is None
    chat.button("Keep only 30 days").click()
    expect(page.get_by_text("Your period is 30 days.")).to_be_visible()
    chat.button("Remove my period").click()
    expect(page.get_by_text("kept until you delete them")).to_be_visible()

    chat.button("See what would go").click()
    expect(page.locator("#tidy li span")).to_have_text(["A faded question"])
    assert len(chat.stored_questions()) == 3
    chat.button("Forget 1 memory").click()
    expect(page.locator("#memory-count")).to_have_text("2")

    page.route("**/api/me/retention", lambda route: route.fulfill(json={"days": None, "operator_days": 365}))
    page.reload()
    expect(page.get_by_text("This server deletes unpinned memories after 365 days")).to_be_visible()


def test_a_retention_preview_lists_the_notes_that_would_go(open_memory, chat):
    page = open_memory(
        remembered("An old question", 400, id="old"),
        remembered("A pinned question", 400, id="pinned", pinned=True),
        notes=[{"text": HOSTILE, "source_id": "old"}, {"text": "I use vim.", "source_id": "pinned"}],
        at="#forgetting",
    )
    for days, listed in (("30", [HOSTILE]), ("500", [])):
        page.get_by_label("Days to keep memories").fill(days)
        chat.button("Preview").click()
        expect(chat.button(f"Keep only {days} days")).to_be_visible()
        expect(page.locator("#retention .doomed-notes span")).to_have_text(listed)
        expect(page.get_by_text("would go too").first).to_be_visible(visible=bool(listed))


def test_hostile_text_from_an_import_stays_text(open_memory, chat):
    short = "<img src=x onerror=pwned=1>"
    traits = {"id": 'a"]/<b>?#', "language": short, "tags": [short], "topics": [short]}
    page = open_memory(
        remembered(HOSTILE, answer=f"{HOSTILE} [go](javascript:pwned=1)", **traits), notes=[{"text": HOSTILE}]
    )
    expect(questions(page)).to_have_text([HOSTILE])
    questions(page).click()
    expect(page.locator(".detail-question")).to_have_text(HOSTILE)
    chat.button("Pin").click()
    expect(page.locator("#detail dl")).to_contain_text("Long-term")

    expect(page.locator("main :is(img, script, b, [href^=javascript])")).to_have_count(0)
    assert page.evaluate("window.pwned") is None


def test_a_memory_is_reworded_and_rated(open_memory, chat):
    page = open_memory(remembered("How do I revrese a list?", id="a"), at="?open=a")
    chat.button("Reword").click()
    page.get_by_label("Your question").fill(" ")
    chat.button("Save").click()
    expect(page.get_by_label("Your question")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Your question").fill("How do I reverse a list?")
    page.get_by_label("The reply").fill("Slice it.")
    chat.button("Save").click()
    expect(page.locator(".detail-question")).to_have_text("How do I reverse a list?")
    expect(chat.button("Reword")).to_be_focused()

    importance = page.get_by_role("spinbutton", name="Importance")
    importance.fill("11")
    importance.press("Enter")
    expect(page.locator("#set-importance-fault")).to_contain_text("10")
    importance.fill("9")
    importance.press("Enter")
    expect(page.locator("#detail dl")).to_contain_text("9, now 9")
    assert chat.api("GET", "memories/a")["answer"] == "Slice it."
    chat.button("All memories").click()
    expect(questions(page)).to_have_text(["How do I reverse a list?"])


def test_a_tag_is_found_after_a_hash_and_back_keeps_the_search_for_its_learner_alone(open_memory, chat):
    page = open_memory(
        remembered("How do I parse this?", 1, tags=["exam"], topics=["json-and-apis"], conversation_id="c"),
        remembered("What does #include do?"),
    )
    search = page.get_by_label("Search your memories")
    search.fill("#include")
    expect(questions(page)).to_have_text(["What does #include do?"])
    search.fill("#Exam")
    expect(questions(page)).to_have_text(["How do I parse this?"])
    page.locator("#filter-toggle").click()
    page.get_by_label("Topic").select_option(label="JSON and web APIs")
    page.get_by_label("Tag", exact=True).fill("#exam")
    search.fill("parse")
    expect(page.locator("#list-status")).to_contain_text("1 match")
    expect(page.locator("#memories")).to_contain_text("JSON and web APIs")

    questions(page).click()
    page.get_by_role("link", name="Open in its conversation").click()
    expect(chat.questions).to_have_count(1)
    page.go_back()
    page.go_back()
    expect(search).to_have_value("parse")
    expect(page.locator("#filter-topic")).to_have_value("json-and-apis")
    expect(questions(page)).to_have_text(["How do I parse this?"])

    page.context.clear_cookies()
    chat.api("POST", "session")
    page.reload()
    expect(page.get_by_role("heading", name="Nothing remembered yet")).to_be_visible()
    assert "parse" not in page.evaluate("JSON.stringify(history.state) + location.href")
    expect(search).to_have_value("")
