"""Why a model gives no answer, in words for the learner and for the operator.

A learner is asked to change a message only when the provider has objected to that message.
"""

from dataclasses import dataclass

from meno.llm.protocol import FailureKind


@dataclass(frozen=True)
class Cause:
    kind: FailureKind
    for_the_learner: str
    for_the_operator: str


_TELL = "Tell whoever runs this tutor."
_SET_UP_WRONG = (
    f"The tutor's connection to its model is not set up right. It is nothing that you did. {_TELL}"
)
_PASTE = "The model could not take the picture. Remove it, and paste the text instead."
_INCOMPLETE = "The model gave no complete answer. Try again."

NOT_READY = Cause("not_ready", "The model is not ready yet. Try again in a moment.", "The model is starting.")
BUSY = Cause("busy", "The model is busy. Try again in a moment.", "The provider is overloaded.")
UNREACHABLE = Cause(
    "unreachable",
    "The model could not be reached. Try again in a moment.",
    "The model's server is down or failing. Check it, and MENO_LLM_BASE_URL.",
)
TIMEOUT = Cause(
    "timeout",
    "The model took too long to answer. Try again.",
    "The model was too slow. If that is usual, raise MENO_LLM_FIRST_TOKEN_TIMEOUT or MENO_LLM_SILENCE_TIMEOUT.",
)
RATE_LIMITED = Cause(
    "rate_limited",
    "The model's provider is limiting requests. Try again in a moment.",
    "The account has reached a rate limit of the provider's.",
)
UNPAID = Cause(
    "quota",
    f"The model's account is out of credit, or has reached its spending limit. {_TELL}",
    "Add credit, or raise the spend limit, in the provider's console.",
)
BAD_KEY = Cause(
    "auth",
    f"The model's provider did not accept the key. {_TELL}",
    "Check the key, and that it may use this model.",
)
NO_WORKSPACE = Cause(
    "auth",
    _SET_UP_WRONG,
    "This Anthropic key needs a workspace. Set ANTHROPIC_WORKSPACE_ID to the id of one that the key may use.",
)
NO_SUCH_MODEL = Cause(
    "setup",
    f"The provider does not know this model or address. {_TELL}",
    "Check the model's name, and MENO_LLM_BASE_URL.",
)
UNEXPLAINED = Cause(
    "setup",
    _SET_UP_WRONG,
    "The provider rejected the request. Check the account, the model's name and MENO_LLM_OPTIONS; "
    "the doctor command shows the provider's own words.",
)
TOO_LONG = Cause(
    "refused",
    f"The tutor sent its model more than it can read. {_TELL} "
    "Until then, shortening your message or starting a new conversation may help.",
    "The prompt and its reply do not fit the model. Lower MENO_LLM_PROMPT_TOKENS or MENO_LLM_REPLY_TOKENS.",
)
FILTERED = Cause(
    "refused",
    "The model would not take this request. Try rewording it.",
    "The provider's content filter refused a message or its reply.",
)
NO_PICTURES = Cause(
    "refused",
    _PASTE,
    "The server refused a picture. If its model cannot see, set MENO_LLM_SEES_PICTURES=false.",
)
MAYBE_THE_PICTURE = Cause(
    "refused",
    f"{_PASTE} If that fails too, tell whoever runs this tutor.",
    "The provider rejected a request with a picture. If text alone works, set MENO_LLM_SEES_PICTURES=false.",
)
INCOMPLETE = Cause("bad_reply", _INCOMPLETE, "The reply broke off, or was empty or malformed.")
ALL_REASONING = Cause(
    "bad_reply",
    f"{_INCOMPLETE} If it happens again, tell whoever runs this tutor.",
    "The model spent its whole reply on reasoning. Raise MENO_LLM_REPLY_TOKENS, or lower its reasoning in "
    "MENO_LLM_OPTIONS.",
)

# For a failure of which only the kind is known.
USUAL = {
    cause.kind: cause
    for cause in (
        NOT_READY,
        BUSY,
        UNREACHABLE,
        TIMEOUT,
        RATE_LIMITED,
        UNPAID,
        BAD_KEY,
        UNEXPLAINED,
        FILTERED,
        INCOMPLETE,
    )
}
