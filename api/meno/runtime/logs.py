"""Log lines: JSON for a collector, plain text for a terminal. Neither ever holds a learner's words."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def _trace(error: BaseException | None) -> str:
    """Types and places only: an exception's message may quote what a learner typed."""
    parts: list[str] = []
    while error is not None and len(parts) < 5:
        parts.append("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
        error = error.__cause__ or error.__context__
    return "\nwhich led to\n".join(reversed(parts))


class Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        more = {"request_id": request_id.get(), **getattr(record, "fields", {})}
        more = {name: value for name, value in more.items() if value is not None}
        trace = _trace(record.exc_info[1]) if record.exc_info else ""
        if self._as_json:
            line = {"time": moment, "level": record.levelname.lower(), "logger": record.name}
            return json.dumps(
                line | {"message": record.getMessage()} | more | ({"trace": trace} if trace else {})
            )
        pairs = "".join(f" {name}={value}" for name, value in more.items())
        return f"{moment[11:19]} {record.levelname} {record.getMessage()}{pairs}\n{trace}".rstrip()


def configure(log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(log_format == "json" or (log_format == "auto" and not sys.stderr.isatty())))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("meno").setLevel(logging.INFO)
