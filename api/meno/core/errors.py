"""Failures that carry a message for a person."""

from datetime import datetime, timedelta


class SetupError(Exception):
    """The server or a command cannot start. The message says what to fix."""


class NotFoundError(Exception):
    """No such thing exists for this learner. Another learner's is reported the same way."""


class ConflictError(Exception):
    """The request is well formed, but contradicts what is stored or running."""


class LearnerChangedError(Exception):
    """The request was meant for another learner than the one whose credential it carries."""


class InvalidError(Exception):
    """One field of the input is unusable."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field}: {reason}")
        self.field = field
        self.reason = reason


class StorageError(Exception):
    """The ledger cannot be read or written now. Nothing was saved, and nothing was damaged."""


class NotSavedError(StorageError):
    """The tutor answered, but the exchange could not be stored."""

    def __init__(self, reply: str) -> None:
        super().__init__("This exchange was not saved, because the server cannot write to its storage.")
        self.reply = reply


class QuotaError(Exception):
    """A limit on use has been reached, for now."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after

    @staticmethod
    def until_midnight(message: str, now: datetime) -> "QuotaError":
        wait = now.replace(hour=0, minute=0, second=0) + timedelta(days=1) - now
        return QuotaError(message, wait.total_seconds())


class StorageFullError(QuotaError):
    """The learner's storage quota is used up. Waiting frees none of it."""


class BudgetSpentError(QuotaError):
    """The learner has asked all the questions that a course allows today."""


class NotAllowedError(Exception):
    """The sender is known, and may not do this. `code` says why, for programs."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class WrongSecretError(Exception):
    """A password or code was wrong or missing."""

    def __init__(self, message: str, code: str = "wrong_secret") -> None:
        super().__init__(message)
        self.code = code
