"""The product's fixed terms and limits."""

from typing import Literal, get_args

AgentType = Literal["normal", "strict"]
Difficulty = Literal["beginner", "intermediate", "advanced"]
Kind = Literal["question", "error", "insight", "small_talk"]
Mood = Literal["frustrated", "confused", "neutral", "pleased"]
Outcome = Literal["open", "solved"]
ExerciseKind = Literal["write", "fix", "predict", "order"]
AttemptKind = Literal[ExerciseKind, "rematch"]
AttemptOutcome = Literal["open", "solved", "given_up"]
Rating = Literal["again", "hard", "good", "easy"]

AGENT_TYPES: tuple[AgentType, ...] = get_args(AgentType)
DIFFICULTIES: tuple[Difficulty, ...] = get_args(Difficulty)

DEFAULT_AGENT_TYPE: AgentType = "normal"
DEFAULT_LANGUAGE = "python"
DEFAULT_DIFFICULTY: Difficulty = "beginner"

MAX_MESSAGE_CHARS = 50_000
MAX_ANSWER_CHARS = 200_000
# Sent with one incognito message.
MAX_INCOGNITO_TURNS = 200
MAX_LANGUAGE_CHARS = 40
MAX_ID_CHARS = 128
MAX_NOTES = 200
MAX_NOTE_CHARS = 500
# Notes that no longer hold, and how many of them can be brought back.
MAX_FORMER_NOTES = 500
MAX_REPLACED_NOTES = 50
# Kept for each card.
MAX_REVIEWS = 200
# Ten a day for five years, and the size of an answer to one.
MAX_ATTEMPTS = 20_000
MAX_WORK_CHARS = 20_000
