import subprocess
import sys

import pytest
from pydantic import ValidationError

from meno.llm.choose import DEFAULT_ANTHROPIC_MODEL, DEFAULT_OPENAI_MODEL
from meno.llm.protocol import Budget
from tests.llm.driving import answer, settings_with


def test_a_base_url_comes_before_anthropic_which_comes_before_openai(llm, opened, compatible):
    keys = {"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o"}
    names = [
        model.status().name for model in (compatible(**keys), opened(**keys), opened(OPENAI_API_KEY="o"))
    ]
    assert names == ["scripted", DEFAULT_ANTHROPIC_MODEL, DEFAULT_OPENAI_MODEL]
    assert not llm.requests


@pytest.mark.parametrize(
    ("variable", "sdk"), [("OPENAI_API_KEY", "openai"), ("ANTHROPIC_API_KEY", "anthropic")]
)
def test_only_the_sdk_in_use_is_imported(variable, sdk):
    program = f"""
import sys
from meno.model_settings import ModelSettings
from meno.llm.choose import open_model
open_model(ModelSettings(_env_file=None, {variable}="key")).close()
print(*{{"openai", "anthropic", "xllamacpp", "gguf", "torch"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [sdk]


def test_an_unknown_server_is_assumed_to_have_a_4k_context(compatible):
    budget = compatible().budget
    assert budget.prompt + budget.reply < 4096


def test_memories_follow_the_prompt_budget_and_take_half_at_most(compatible):
    assert compatible(llm_prompt_tokens=28_000).budget.memories == 8000
    model = compatible(llm_prompt_tokens=1000, llm_memory_tokens=900, llm_reply_tokens=50)
    assert model.budget == Budget(1000, 500, 50)


def test_a_model_named_by_its_path_is_shown_without_it(compatible):
    assert compatible(llm_model="/srv/models/coder.gguf").status().name == "coder.gguf"


def test_a_base_url_copied_with_its_route_works(llm, compatible):
    assert answer(compatible(llm_base_url=f"{llm.base_url}/chat/completions/"))


@pytest.mark.parametrize(
    ("values", "variable"),
    [
        ({"llm_base_url": "localhost:11434", "llm_model": "m"}, "MENO_LLM_BASE_URL"),
        ({"llm_base_url": "http://localhost:port", "llm_model": "m"}, "MENO_LLM_BASE_URL"),
        ({"llm_base_url": "http://me:secret@localhost/v1", "llm_model": "m"}, "MENO_LLM_API_KEY"),
        ({"llm_base_url": "http://localhost/v1"}, "MENO_LLM_MODEL"),
        ({"llm_api_key": "secret"}, "MENO_LLM_BASE_URL"),
        ({"llm_model": "m"}, "MENO_BUILTIN_MODEL"),
        ({"OPENAI_API_KEY": "secret\nmore"}, "OPENAI_API_KEY"),
        ({"builtin_model": "missing/model.gguf"}, "MENO_BUILTIN_MODEL"),
        ({"builtin_model": "owner/repo:../model.gguf"}, "MENO_BUILTIN_MODEL"),
    ],
)
def test_a_mistaken_setting_names_the_variable_to_fix_and_no_secret(values, variable):
    with pytest.raises(ValidationError, match=variable) as caught:
        settings_with(**values)
    assert "secret" not in str(caught.value)
