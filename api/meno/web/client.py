"""What a view that waits for long and Meno's own server tell each other."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from flask import request

ENVIRON_KEY = "meno.client"


@dataclass(frozen=True)
class Client:
    # Says that the request only waits from now on, so that the next in its lane may start.
    step_aside: Callable[[], object] = lambda: None
    # Set when the client has hung up, or has been dropped.
    left: threading.Event = field(default_factory=threading.Event)


def client() -> Client:
    """Under any other WSGI server, one that never leaves."""
    return request.environ.get(ENVIRON_KEY) or Client()
