import time

import pytest

from unoarena_workers.bench.engine import engine_rounds_per_second, rlcard_rounds_per_second


@pytest.mark.parametrize("measure", [engine_rounds_per_second, rlcard_rounds_per_second])
def test_a_rate_is_measured_for_the_time_asked(measure):
    start = time.process_time()
    assert measure(0.1) > 0
    assert time.process_time() - start >= 0.1
