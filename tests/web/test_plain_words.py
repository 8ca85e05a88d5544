import pytest
from pydantic import ValidationError

from meno.core.errors import InvalidError, StorageFullError
from meno.core.fields import first_fault
from meno.web.failures import failure_for
from meno.web.models.account_requests import SignUpBody
from meno.web.models.requests import ChatBody, EditBody, ForgetBody, SearchBody


def failure_of(model, body):
    with pytest.raises(ValidationError) as refused:
        model.model_validate(body)
    return failure_for(first_fault(refused.value))


@pytest.mark.parametrize(
    ("model", "body", "message"),
    [
        (EditBody, {"tags": ["a" * 41]}, "Tag 1 can have at most 40 characters."),
        (EditBody, {"tags": list("abcdefghijklmnopqrstu")}, "The tags can have at most 20 items."),
        (EditBody, {"importance": 11}, "The importance must be 10 or less."),
        (EditBody, {"importance": "high"}, "The importance must be a number."),
        (EditBody, {"question": " "}, "The question cannot be empty."),
        (ForgetBody, {"older_than_days": 1.5}, "The number of days must be a whole number."),
        (ForgetBody, {"older_than_days": 10**6}, "The number of days must be 36,500 or less."),
        (SignUpBody, {"name": "Ada", "password": "short"}, "The password needs at least 8 characters."),
        (SearchBody, {}, "The search is missing."),
        (ChatBody, {"message": "a", "agent_type": "x"}, "The tutor must be 'normal' or 'strict'."),
        (ChatBody, {"message": "a", "request_id": "?"}, "The request id is not in the right form."),
    ],
)
def test_bad_input_is_told_in_plain_words(model, body, message):
    assert failure_of(model, body)["message"] == message


def test_programs_keep_the_field_and_the_detail():
    failure = failure_of(EditBody, {"tags": ["a", "b", "c", " "]})
    assert (failure["field"], failure["detail"], failure["message"]) == (
        "tags[3]",
        "tags[3]: string should have at least 1 character",
        "Tag 4 cannot be empty.",
    )


@pytest.mark.parametrize(
    ("field", "reason", "message"),
    [
        ("exchanges[3].question", "field required", "The question of exchange 4 is missing."),
        ("exchanges", "field required", "The exchanges are missing."),
        ("body", "is not JSON: cut short", "What was sent is not JSON: cut short."),
        ("answer", "most of the program is gone", "Most of the program is gone."),
    ],
)
def test_a_reason_of_menos_own_becomes_a_sentence(field, reason, message):
    assert failure_for(InvalidError(field, reason))["message"] == message


def test_full_storage_has_a_field():
    assert failure_for(StorageFullError("No room.", 60))["quota"] == "storage"
