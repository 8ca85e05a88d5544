"""Every route, field, setting and command of a release is still there."""

import gzip
import json
import re

import pytest

from tests.release.surface import ADMIN_TOKEN, surface_of


def recorded(release):
    return json.loads(gzip.decompress((release / "surface.json.gz").read_bytes()))


@pytest.mark.sqlite_only
def test_nothing_that_the_release_offered_is_gone(release, open_service, llm):
    today = surface_of(open_service(admin_token=ADMIN_TOKEN), llm)
    gone = [
        f"{part}: {line}" for part, lines in recorded(release).items() for line in {*lines} - {*today[part]}
    ]
    assert not gone, "\n".join(sorted(gone))


def test_the_record_has_a_successful_response_of_every_route_of_the_api(release):
    surface = recorded(release)
    answered = {found[1] for line in surface["responses"] if (found := re.match(r"(\S+ \S+) 2\d\d", line))}
    assert {route for route in surface["routes"] if " /api/" in route} <= answered
