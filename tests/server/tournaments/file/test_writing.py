import pytest

from unoarena_server.tournaments.file.parsing import parse_spec
from unoarena_server.tournaments.file.writing import write_spec


@pytest.mark.parametrize(
    "lines",
    [
        'timezone = "Europe/Berlin"\nstarts_at = "2030-10-27 02:30+01:00"',
        'timezone = "Europe/Berlin"\nstarts_at = "2030-10-27 02:30+02:00"',
        'entry_deadline = "2030-05-17 18:00:07Z"',
        'move_time = "1ms"\nmean_time = "0s"\nshow_up_time = "7d"',
        'scoring = "round"\ntarget = 70\nrated = false',
        'schedule = "@daily"\ntimezone = "Asia/Tokyo"\nseeding = "tournament:cup"',
        'format = "ladder"\nprecision = 7.5\nyardsticks = ["greedy"]',
        'format = "gauntlet"',
        '[[stages]]\nname = "only"\ngames = 3',
        "[[stages]]\nadvance = 2\n[[stages]]\ngames = 9",
    ],
)
def test_a_stored_tournament_is_written_as_a_file_that_means_the_same(lines):
    spec = parse_spec(
        f'name = "Zoë"\nvariants = "zelda"\nentrants = "group:a b"\ngames = 5\n{lines}'
    )
    assert parse_spec(write_spec(spec)) == spec
