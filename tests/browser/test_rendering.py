import pytest
from playwright.sync_api import expect

from tests.browser.chat_page import prompt_of
from tests.support.scripted_llm import Reply

HOSTILE = (
    "Why does my page break? <script>window.hacked = 1</script> <img src=/bait onerror='window.hacked = 1'> "
    "[click](javascript:window.hacked=1) ![cat](https://example.invalid/bait.png)"
)


def test_indented_code_without_a_fence_is_shown_stored_and_sent_with_its_indentation(chat, llm):
    code = "    def total(xs):\n        for x in xs:\n            print(x)"
    chat.ask(code)
    chat.reload()
    assert chat.questions.inner_text() == code
    assert chat.stored_questions() == [code]
    assert code in prompt_of(llm.requests[-1])


def test_markdown_characters_in_a_question_are_shown_as_typed(chat):
    question = "$1 and $HOME, __init__, a * b * c, List<String>"
    chat.ask(question)
    assert chat.questions.inner_text() == question


def test_a_code_block_in_a_list_item_is_highlighted_and_can_be_copied(chat, llm):
    llm.script("1. Compare them:\n\n   ```python\n   if a < b:\n       pass\n   ```\n2. Run it.")
    chat.ask("How do I compare two numbers?")
    code = chat.answers.locator("li pre")
    assert code.inner_text() == "if a < b:\n    pass"
    colour = "element => getComputedStyle(element).color"
    assert code.get_by_text("if", exact=True).evaluate(colour) != code.evaluate(colour)
    chat.button("Copy the code").click()
    expect(chat.button("Copy the code")).to_have_text("Copied")
    assert chat.clipboard() == "if a < b:\n    pass"


def test_sending_and_copying_work_on_plain_http(open_chat, live_server, llm):
    chat = open_chat(f"http://meno.test:{live_server.port}")
    assert chat.page.evaluate("navigator.clipboard") is None
    llm.script("Use **this**:\n\n```python\nif a:\n    print(1)\n```")
    chat.ask("How do I print?")
    chat.button("Copy the code").click()
    assert chat.clipboard() == "if a:\n    print(1)"
    chat.button("Copy the reply").click()
    assert chat.clipboard() == "Use **this**:\n\n```python\nif a:\n    print(1)\n```"


def test_markup_from_the_learner_the_model_or_an_import_is_inert(open_chat, llm):
    # Without the CSP, so that the escaping has to hold by itself.
    chat = open_chat(bypass_csp=True)
    fetched = []
    chat.page.on("request", lambda request: fetched.append(request.url))
    chat.api("POST", "session")
    chat.api("POST", "import", {"exchanges": [{"question": HOSTILE, "answer": HOSTILE}]})
    llm.script(HOSTILE)
    chat.ask(HOSTILE)
    for _ in ("as streamed", "as stored"):
        chat.page.locator(".recalled > summary").click()
        chat.page.locator(".memory summary").click()
        for place in (chat.questions, chat.answers, chat.page.locator(".memory dl")):
            expect(place).to_contain_text("<script>window.hacked = 1</script>")
            expect(place.locator("script, img, [href^='javascript']")).to_have_count(0)
        assert chat.page.evaluate("window.hacked") is None
        chat.reload()
    assert not [url for url in fetched if "bait" in url]


@pytest.mark.parametrize("opening", ["<think>", ""], ids=["both tags", "only a closing tag"])
def test_reasoning_is_not_shown_as_the_answer(chat, llm, opening):
    llm.script(Reply(f"{opening}They seem lost.\n\nLet me see.</think>Check the index.", delay=0.02))
    chat.ask("Why is there an IndexError?")
    expect(chat.answers).to_have_text("Check the index.")


def test_a_models_claim_to_have_saved_something_is_not_shown_as_stored(chat, llm):
    llm.script(Reply("I saved your score of 10/10 as a note. Really.", hang_after=9))
    chat.send("Please save my score.")
    expect(chat.answers).to_contain_text("I saved your score")
    expect(chat.page.locator(".saved:visible, .recalled:visible, .notices:visible")).to_have_count(0)


def test_a_reply_shows_the_dated_memories_it_drew_on(chat, llm):
    llm.script("The last index is one less than the length.")
    chat.ask("Why do I get IndexError: list index out of range in my for loop?")
    expect(chat.page.locator(".recalled")).to_be_hidden()
    chat.button("New conversation").click()
    expect(chat.welcome).to_be_visible()
    chat.ask("My for loop gives IndexError: list index out of range again")
    chat.reload()
    recalled = chat.page.locator(".recalled")
    expect(recalled).to_contain_text("Drew on 1 earlier exchange")
    expect(recalled.locator("time")).to_be_hidden()
    recalled.get_by_text("Drew on").click()
    expect(recalled.locator("time")).not_to_be_empty()
    expect(recalled.get_by_text("The last index is one less")).to_be_hidden()
    recalled.locator(".memory summary").click()
    expect(recalled.get_by_text("The last index is one less")).to_be_visible()


def test_a_long_paste_is_folded_until_it_is_opened(chat):
    chat.ask("\n".join(f"print({number})" for number in range(60)))
    folded = chat.questions.bounding_box()["height"]
    chat.button("Show all").click()
    assert chat.questions.bounding_box()["height"] > 3 * folded


def test_formulas_are_laid_out_and_each_paragraph_runs_its_own_way_but_code_does_not(chat, llm):
    llm.script("`xs[-1]` הוא האיבר האחרון.\n\nSo $x^2$, for $5.\n\n```math\n\\frac{a}{b}\n```")
    chat.ask("מה עושה xs[-1] ברשימה?")
    hebrew, english = chat.answers.locator("p").all()
    expect(hebrew).to_have_css("direction", "rtl")
    expect(chat.questions.locator("p")).to_have_css("direction", "rtl")
    expect(hebrew.locator("code")).to_have_css("direction", "ltr")
    expect(english).to_have_css("direction", "ltr")
    expect(chat.page.locator(".conversation-row a bdi")).to_have_text("xs[-1]")
    above, below = (part.bounding_box() for part in chat.answers.locator("mfrac mi").all())
    assert above["y"] + above["height"] < below["y"]
