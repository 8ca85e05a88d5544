import os

import pytest

from meno.llm import streaming
from meno.llm.choose import open_model
from tests.llm.driving import settings_with
from tests.support.scripted_llm import ScriptedLLM


@pytest.fixture(autouse=True)
def no_model_settings(monkeypatch):
    """A developer's own keys must not turn a test into a paid request."""
    for name in list(os.environ):
        if name.startswith(("MENO_LLM_", "MENO_BUILTIN_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(streaming, "FIRST_RETRY_SECONDS", 0.001)


@pytest.fixture
def llm(no_model_settings, monkeypatch):
    with ScriptedLLM() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.base_url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
        yield server


@pytest.fixture
def opened():
    models = []

    def open_with(**values):
        models.append(open_model(settings_with(**values)))
        return models[-1]

    yield open_with
    for model in models:
        model.close()


@pytest.fixture
def compatible(llm, opened):
    return lambda **values: opened(**{"llm_base_url": llm.base_url, "llm_model": "scripted"} | values)


@pytest.fixture
def claude(llm, opened):
    return lambda **values: opened(ANTHROPIC_API_KEY="sk-ant-secret", **values)


@pytest.fixture(params=["compatible", "claude"])
def hosted(request):
    return request.getfixturevalue(request.param)
