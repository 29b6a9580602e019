import functools
import random
from dataclasses import replace
from itertools import chain

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.server.tournaments.formats.stages import (
    COUNTS,
    KNOCKOUT,
    ROUND_ROBIN,
    SEATS,
    SEEDS,
    SWISS,
    field,
    play,
    quick,
    run,
    scored,
    seatings,
    seeded,
)
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.formats import advancing, pair, rank
from unoarena_server.tournaments.formats.size import plan_size
from unoarena_server.tournaments.spec import Stage, TournamentSpec

TABLES = st.none() | st.integers(1, 12)
STAGE = functools.partial(st.builds, Stage, st.just("s"), advance=st.none() | st.integers(2, 40))
STAGES = st.one_of(
    STAGE(st.just("round-robin"), st.just(3), groups=st.integers(1, 4), tables=TABLES),
    STAGE(st.just("gauntlet"), st.just(5), tables=TABLES),
    STAGE(st.just("swiss"), st.just(7), legs=st.none() | st.integers(1, 5)),
    STAGE(st.just("knockout"), st.just(11)),
)


@settings(quick, max_examples=200)
@given(st.lists(STAGES, min_size=1, max_size=3), COUNTS, st.integers(0, 3), SEATS, SEEDS)
def test_any_chain_of_stages_plays_exactly_its_planned_size(stages, count, yardsticks, seats, seed):
    spec = TournamentSpec("t", ("a", "b"), tuple(stages), 1, seats=seats)
    try:
        size = plan_size(spec, count, yardsticks)
    except InvalidInputError:
        assume(False)
    entrants = field(count, yardsticks, bots_each=2)
    by_id = {each.id: each for each in entrants}
    matches = games = 0
    for stage in stages:
        history = run(stage, seats, entrants, random.Random(seed))
        tables = [table for table in seatings(history) if len(table) > 1]
        assert all(len(set(table)) == len(table) <= seats for table in tables)
        assert sum(len(table) < seats for table in tables) <= (stage.format == "knockout")
        places = rank(stage, entrants, history)
        assert sorted(places) == sorted(each.id for each in entrants if not each.yardstick)
        assert rank(stage, entrants, [leg[::-1] for leg in history]) == places
        through = advancing(stage, entrants, history, seats)
        assert sorted(through) == sorted(places[: stage.advance])
        entrants = [by_id[each] for each in [*through, *range(yardsticks)]]
        matches += 2 * len(tables)
        games += 2 * len(tables) * stage.games
    assert (matches, games) == (size.matches, size.games)


@settings(quick, max_examples=150)
@given(STAGES, st.integers(2, 40), SEATS, SEEDS)
def test_a_disqualified_bot_is_paired_no_more_and_the_stage_still_ends(stage, count, seats, seed):
    rng, entrants, history = random.Random(seed), field(count, 1), []
    while True:
        entrants = [replace(e, withdrawn=e.withdrawn or rng.random() < 0.25) for e in entrants]
        gone = {each.id for each in entrants if each.withdrawn}
        if (tables := pair(stage, seats, entrants, history, seed)) is None:
            break
        assert gone.isdisjoint(chain.from_iterable(table.entrants for table in tables))
        assert 1 < max(len(table.entrants) for table in tables) <= seats
        history.append(play(tables, rng))
        assert len(history) < 10
    assert gone.isdisjoint(advancing(stage, entrants, history, seats))


@pytest.mark.parametrize("stage", [ROUND_ROBIN, SWISS, KNOCKOUT])
@pytest.mark.parametrize("history", [[], [[]], [scored({1: 0, 4: 0})]])
def test_before_any_game_the_order_is_the_seeding(stage, history):
    assert rank(stage, seeded(5, yardsticks=[5]), history) == [1, 2, 3, 4]
