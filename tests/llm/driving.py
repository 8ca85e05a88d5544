"""Asks a model, and reads its events as the tutor would."""

import time

import pytest

from meno.llm.protocol import Message, ModelError, Retract, Text
from meno.settings.models import ModelSettings

QUESTION = [Message("system", "You are a tutor."), Message("user", "Why does my loop fail?")]
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def settings_with(**values):
    return ModelSettings(_env_file=None, **values)


def shown(events):
    text = ""
    for event in events:
        if isinstance(event, Text):
            text += event.text
        elif isinstance(event, Retract):
            text = ""
    return text


def answer(model, messages=QUESTION):
    return shown(model.stream(messages))


def failure(model, messages=QUESTION):
    with pytest.raises(ModelError) as caught:
        answer(model, messages)
    return caught.value


def first_text(events):
    return next(event for event in events if isinstance(event, Text))


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def settled(model):
    eventually(lambda: model.status().state in ("ready", "failed"), seconds=600)
    return model.status()
