"""Which metadata key holds each field. The command's help reads this, so it imports nothing heavy."""

from collections.abc import Collection, Mapping

from meno.core.errors import SetupError

# In order of preference.
USUAL_KEYS = {
    "user": ("user_id", "user", "username", "student_id", "learner_id"),
    "question": ("question", "user_message", "user_input", "user_query", "query", "prompt", "message"),
    "answer": (
        *("answer", "response", "assistant_response", "ai_response", "agent_response", "bot_response"),
        *("tutor_response", "assistant_message", "reply"),
    ),
    "tutor": ("agent_type", "tutor_type", "tutor", "agent"),
    "language": ("programming_language", "language", "lang"),
    "difficulty": ("difficulty", "difficulty_level", "level"),
    "time": ("timestamp", "created_at", "time", "date"),
    "conversation": ("conversation_id", "session_id", "thread_id", "chat_id"),
}

Keys = Mapping[str, tuple[str, ...]]


def _squeezed(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def choose_keys(present: Collection[str], chosen: Mapping[str, str]) -> Keys:
    """For each field, the keys to try in turn. Choosing the empty key leaves a field unread."""
    keys = {}
    free = sorted(set(present) - set(chosen.values()))
    for field, usual in USUAL_KEYS.items():
        if (key := chosen.get(field)) is None:
            keys[field] = tuple(
                found for name in usual for found in free if _squeezed(found) == _squeezed(name)
            )
        elif key and key not in present:
            found = ", ".join(map(repr, sorted(present))) or "none"
            raise SetupError(f"--{field}-key: no record has the key {key!r}. Found: {found}.")
        else:
            keys[field] = (key,) if key else ()
    # One person's id under one key could be another's name under the next.
    users = keys["user"]
    return keys | {"user": tuple(key for key in users if _squeezed(key) == _squeezed(users[0]))}
