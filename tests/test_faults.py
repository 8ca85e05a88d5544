"""The short form of each scenario in `benchmarks/faults`."""

import pytest

from benchmarks.faults.scenarios import SCENARIOS, run
from benchmarks.faults.stage import UnavailableError
from tests.support.needs import missing


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_real_server_keeps_its_promises_under_a_fault(scenario):
    try:
        run(scenario, short=True)
    except UnavailableError as reason:
        missing(str(reason))
