import click
import pytest

from unoarena._cli.local_bots import duration
from unoarena._core.durations import to_seconds


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("250ms", 0.25), (".5", 0.5), (" 1.5 S", 1.5), ("1m", 60), ("1m 30s", 90), ("1 hour", 3600)],
)
def test_a_flag_takes_what_a_file_takes(written, seconds):
    assert duration(written) == to_seconds(written) == seconds


@pytest.mark.parametrize("written", ["", "soon", "-1s", "1,5s", "1 2", "0s", "61m", "9" * 81])
def test_a_clock_must_be_a_length_of_time_of_up_to_an_hour(written):
    with pytest.raises(click.BadParameter, match="such as 250ms"):
        duration(written)
