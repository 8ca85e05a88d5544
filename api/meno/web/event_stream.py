"""Server-sent events."""

import json
from collections.abc import Generator
from contextlib import closing

from flask import Response

from meno.web.failures import failure_for

HEARTBEAT = ": \n\n"


def event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data, ensure_ascii=False)}\n\n"


def event_response(frames: Generator[str]) -> Response:
    """A failure before the first frame is an HTTP error; after it, an `error` event."""
    first = next(frames)

    def rest() -> Generator[str]:
        with closing(frames):
            try:
                yield first
                yield from frames
            except Exception as error:
                yield event("error", failure_for(error))

    # The header turns off nginx's buffering.
    response = Response(rest(), mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})
    response.call_on_close(frames.close)
    return response
