from datetime import timedelta

import pytest

from meno.core.fields import now
from meno.tutor.reflection import jobs
from tests.tutor.reflection.reflecting import (
    ON,
)


@pytest.fixture
def service(open_service):
    return open_service(**ON)


@pytest.fixture
def later(monkeypatch):
    """Moves the clock that jobs are claimed by."""
    return lambda **delay: monkeypatch.setattr(jobs, "now", lambda: now() + timedelta(**delay))
