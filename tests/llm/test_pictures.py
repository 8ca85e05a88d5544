import pytest

from meno.llm.protocol import Message, Picture
from meno.llm.servers import sees_pictures
from meno.llm.tokens import picture_tokens
from tests.llm.driving import answer

SCREENSHOT = Picture("image/png", b"\x89PNG\r\n\x1a\n\xff\x00", 1400, 700)
WITH_SCREENSHOT = [Message("system", "You are a tutor."), Message("user", "Why?", pictures=[SCREENSHOT])]


@pytest.mark.parametrize("words", ["Why?", ""])
def test_pictures_reach_the_server_whole_and_in_order(llm, hosted, words):
    photo = Picture("image/jpeg", b"\xff\xd8\xff", 30, 30)
    answer(hosted(), [Message("user", words, pictures=[SCREENSHOT, photo])])
    assert llm.pictures[0] == [("image/png", SCREENSHOT.content), ("image/jpeg", photo.content)]
    assert llm.requests[0]["messages"][-1]["content"] == words
    assert len(llm.raw_requests[0]["messages"][-1]["content"]) == 2 + bool(words)


@pytest.mark.parametrize(
    ("address", "model", "sees"),
    [
        (None, "gpt-6.1-terra", True),
        (None, "gpt-4o-mini", True),
        (None, "gpt-4", False),
        (None, "o3-mini", False),
        ("https://eu.api.openai.com/v1", "gpt-4.1", True),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "models/gemini-3.8-flash", True),
        ("https://openrouter.ai/api/v1", "anthropic/claude-sonnet-5.6", True),
        ("https://openrouter.ai/api/v1", "openai/gpt-oss-120b", False),
        ("https://openrouter.ai/api/v1", "deepseek/deepseek-chat", False),
        ("http://localhost:11434/v1", "gpt-4o", False),
    ],
)
def test_only_known_models_on_known_servers_are_taken_to_see(address, model, sees):
    assert sees_pictures(address, model) is sees


def test_the_setting_overrules_what_is_known(compatible, claude):
    models = compatible(), compatible(llm_sees_pictures=True), claude(), claude(llm_sees_pictures=False)
    assert [model.status().sees_pictures for model in models] == [False, True, True, False]


def test_a_picture_costs_by_its_area():
    assert picture_tokens(SCREENSHOT) == 50 * 25
    assert picture_tokens(Picture("image/png", b"", 1, 1)) == 260
