from collections import Counter
from itertools import chain

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.server.tournaments.formats.stages import (
    COUNTS,
    SEATS,
    field,
    quick,
    run,
    seatings,
    spread,
)
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.formats.pairings import Entrant
from unoarena_server.tournaments.formats.size import plan_size
from unoarena_server.tournaments.spec import Stage, TournamentSpec


@quick
@given(COUNTS, SEATS, st.integers(1, 12))
def test_gauntlet_challengers_meet_the_same_field_and_not_each_other(count, seats, number):
    assume(count - number >= seats - 1)
    entrants = field(count)
    stage = Stage("s", "gauntlet", 1, challengers=tuple(e.name for e in entrants[-number:]))
    tables = seatings(run(stage, seats, entrants))
    faced = [sorted(t[1:] for t in tables if t[0] == each.id) for each in entrants[-number:]]
    assert all(each == faced[0] for each in faced)
    played = Counter(chain(*faced[0]))
    assert played.keys() <= {each.id for each in entrants[:-number]}
    assert spread([played[each.id] for each in entrants[:-number]]) <= 1
    spec = TournamentSpec("t", ("a",), (stage,), 1, seats=seats)
    assert plan_size(spec, count, 0).matches == len(tables)


def test_a_sampled_gauntlet_keeps_a_challenger_from_its_owners_other_bots():
    tables = seatings(run(Stage("s", "gauntlet", 1), 4, field(30, bots_each=3)))
    assert set(chain(*tables)) == {100, *range(103, 130)}


def test_a_challenger_is_found_with_or_without_its_version():
    entrants = [Entrant(1, "a/x@1"), Entrant(2, "a/x@2"), Entrant(3, "b/y")]
    for name, found in {"a/x@2": 2, "a/x": 1, "b/y@4": 3}.items():
        tables = seatings(run(Stage("s", "gauntlet", 1, challengers=(name,)), 2, entrants))
        assert {table[0] for table in tables} == {found}
    with pytest.raises(InvalidInputError, match="Unknown challenger 'b/z'"):
        run(Stage("s", "gauntlet", 1, challengers=("b/z",)), 2, entrants)
