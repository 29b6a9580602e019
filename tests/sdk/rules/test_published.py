import pytest

from benchmarks.published import PUBLISHED, compare


@pytest.mark.parametrize(("seats", "first"), PUBLISHED)
def test_a_published_figure_is_met_within_sampling_error(seats, first):
    for figure in compare(seats, first, 3000):
        assert figure.agrees(errors=3), figure
