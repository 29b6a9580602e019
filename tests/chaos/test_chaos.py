"""The short version of `make chaos`: each kind of fault once."""

import pytest

from tests.chaos import ordeal, stages
from tests.support.arena import SHORT_LEASES
from tests.support.services import missing_services


@pytest.mark.timeout(900)
@pytest.mark.slow
@pytest.mark.both_databases
def test_a_tournament_comes_through_every_kind_of_fault(backend, tmp_path):
    if backend == "postgresql" and (reason := missing_services()):
        pytest.skip(reason)
    stage = stages.Embedded if backend == "sqlite" else stages.Apart
    ordeal.run(stage, tmp_path, seed=7, times=SHORT_LEASES)
