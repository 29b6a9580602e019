import functools
import random
from collections import Counter
from dataclasses import replace
from itertools import chain, combinations, pairwise

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.formats import advancing, pair, rank
from unoarena_server.tournaments.formats.matching import complete_matching
from unoarena_server.tournaments.formats.pairings import Entrant, PairingResult
from unoarena_server.tournaments.formats.sampling import sample
from unoarena_server.tournaments.formats.size import plan_size
from unoarena_server.tournaments.spec import Stage, TournamentSpec

quick = settings(derandomize=True, max_examples=60, deadline=None)
COUNTS = st.integers(2, 12) | st.integers(2, 200)
SEATS = st.just(2) | st.integers(2, 10)
SEEDS = st.integers(0, 2**32)


def field(count, yardsticks=0, bots_each=1):
    bots = [
        Entrant(100 + at, f"o{at // bots_each}/b{at}", f"o{at // bots_each}") for at in range(count)
    ]
    return bots + [Entrant(at, f"house{at}", None, yardstick=True) for at in range(yardsticks)]


def play(tables, rng):
    """Random results, or with no `rng` the higher seed wins."""
    results = []
    for table in tables:
        wins = tuple(rng.randrange(6) if rng else 1000 - each for each in table.entrants)
        wins = wins if len(wins) > 1 else (0,)
        results.append(PairingResult(table, wins, sum(wins)))
    return results


def run(stage, seats, entrants, rng=None):
    history = []
    while (tables := pair(stage, seats, entrants, history, 7)) is not None:
        history.append(play(tables, rng))
    return history


def seatings(history):
    return [result.pairing.entrants for result in chain.from_iterable(history)]


def meetings(tables):
    return Counter(two for table in tables for two in combinations(sorted(table), 2))


def spread(counts):
    return max(counts) - min(counts)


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


@quick
@given(COUNTS, st.integers(1, 8), st.integers(0, 2))
@example(200, 1, 0)
def test_in_a_round_robin_each_meets_its_group_and_the_yardsticks_once(count, groups, yardsticks):
    assume(count >= 2 * groups)
    (leg,) = run(Stage("s", "round-robin", 1, groups), 2, field(count, yardsticks))
    sizes = []
    for group in range(groups):
        tables = [result.pairing.entrants for result in leg if result.pairing.group == group]
        members = sorted({each for table in tables for each in table if each >= 100})
        everybody = combinations([*range(yardsticks), *members], 2)
        assert meetings(tables) == Counter(two for two in everybody if two[1] >= 100)
        sizes.append(len(members))
    assert sum(sizes) == count
    assert spread(sizes) <= 1


def test_a_small_field_plays_every_table_of_four():
    tables = seatings(run(Stage("s", "round-robin", 1), 4, field(8)))
    assert sorted(tables) == list(combinations(range(100, 108), 4))


def test_neighbouring_tables_of_a_round_robin_share_few_bots():
    tables = seatings(run(Stage("s", "round-robin", 1), 2, field(200)))
    bots = [len(set(chain(*tables[at : at + 64]))) for at in range(0, len(tables), 64)]
    assert max(bots) <= 40
    assert sum(bots) / len(bots) < 26


@quick
@given(COUNTS, SEATS, st.integers(1, 60), SEEDS)
@example(100, 4, 60, 0)
def test_a_sample_balances_games_and_opponents(count, seats, each, seed):
    assume(count >= seats)
    tables = sample([None] * count, seats, -(-count * each // seats), seed)
    played, met = Counter(chain(*tables)), meetings(tables)
    assert {played[bot] for bot in range(count)} <= {each, each + 1}
    assert spread([met[two] for two in combinations(range(count), 2)]) <= 2 + seats // 2


@settings(quick, max_examples=200)
@given(st.lists(st.integers(1, 8), min_size=1, max_size=25), SEATS, st.integers(1, 20), SEEDS)
def test_a_sample_keeps_an_owners_bots_apart_as_far_as_can_be(stables, seats, each, seed):
    owners = [f"o{owner}" for owner, bots in enumerate(stables) for _ in range(bots)]
    assume(len(owners) >= seats)
    tables = sample(owners, seats, -(-len(owners) * each // seats), seed)
    played = Counter(chain(*tables))
    assert {played[bot] for bot in range(len(owners))} <= {each, each + 1}
    filled = Counter(owners[bot] for bot in chain(*tables))
    for table in tables:
        assert len(set(table)) == seats
        for owner, bots in Counter(owners[bot] for bot in table).items():
            assert bots <= -(-filled[owner] // len(tables))


def test_a_sample_depends_on_its_seed_alone():
    first, again, other = (sample([None] * 30, 4, 50, seed) for seed in (-1, -1, 2))
    assert first == again != other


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


@quick
@given(COUNTS, SEATS, st.integers(1, 12), SEEDS)
def test_each_swiss_leg_seats_everybody_and_byes_go_round(count, seats, legs, seed):
    assume(count >= seats)
    history = run(Stage("s", "swiss", 1, legs=legs), seats, field(count), random.Random(seed))
    byes = dict.fromkeys(range(100, 100 + count), 0)
    assert len(history) == legs
    for leg in history:
        tables = seatings([leg])
        assert sorted(chain(*tables)) == list(byes)
        assert sum(len(table) == 1 for table in tables) == count % seats
        for table in tables:
            byes[table[0]] += len(table) == 1
        assert spread(byes.values()) <= 1
    if count > 2 * legs * seats * (seats - 1):
        assert max(meetings(seatings(history)).values()) == 1


def most_pairs(vertices, allowed):
    @functools.cache
    def best(left):
        if len(left) < 2:
            return 0
        first, rest = min(left), left - {min(left)}
        return max([best(rest), *(1 + best(rest - {b}) for b in rest if allowed(first, b))])

    return best(frozenset(vertices))


@settings(quick, max_examples=150)
@given(st.integers(2, 11), SEEDS)
def test_swiss_has_no_more_rematches_than_a_search_of_every_pairing_finds(count, seed):
    history = run(Stage("s", "swiss", 1, legs=count + 1), 2, field(count), random.Random(seed))
    bots = set(range(100, 100 + count))
    for at, leg in enumerate(history):
        past = seatings(history[:at])
        met = meetings(past)
        byes = {bot: past.count((bot,)) for bot in bots}
        options = [bots - {bot} for bot in bots if byes[bot] == min(byes.values())]
        best = max(
            most_pairs(option, lambda a, b, met=met: not met[a, b])
            for option in (options if count % 2 else [bots])
        )
        assert sum(not met[two] for two in meetings(seatings([leg]))) == best


def test_the_matching_is_a_largest_one_in_random_graphs():
    rng = random.Random(5)
    for _ in range(1500):
        count, density = rng.randint(2, 13), rng.uniform(0.1, 0.5)
        edges = {two for two in combinations(range(count), 2) if rng.random() < density}
        neighbours = [
            [b for b in rng.sample(range(count), count) if (min(a, b), max(a, b)) in edges]
            for a in range(count)
        ]
        mates = [None] * count
        complete_matching(neighbours, mates)
        matched = [(a, b) for a, b in enumerate(mates) if b is not None]
        assert all(mates[b] == a and b in neighbours[a] for a, b in matched)
        assert len(matched) == 2 * most_pairs(range(count), lambda a, b, e=edges: (a, b) in e)


def test_swiss_starts_with_top_half_against_bottom_half_and_then_pairs_winners():
    first, second, _ = run(Stage("s", "swiss", 1), 2, field(8))
    assert seatings([first]) == [(100, 104), (101, 105), (102, 106), (103, 107)]
    assert all((a < 104) == (b < 104) for a, b in seatings([second]))


def test_swiss_keeps_an_owners_bots_apart_at_bigger_tables():
    tables = seatings(run(Stage("s", "swiss", 1), 4, field(24, bots_each=4), random.Random(1)))
    assert all(len({each // 4 for each in table}) == 4 for table in tables)


@pytest.mark.parametrize("seats", range(2, 11))
def test_a_knockout_gives_top_seeds_the_byes_and_brings_them_to_the_final(seats):
    stage = Stage("s", "knockout", 1)
    for count in range(2, 201):
        entrants = field(count, 1)
        history = run(stage, seats, entrants)
        first = seatings(history[:1])
        assert sorted(chain(*first)) == list(range(100, 100 + count))
        byes = sorted(table[0] for table in first if len(table) == 1)
        assert byes == list(range(100, 100 + len(byes)))
        for before, leg in pairwise(history):
            winners = [min(table) for table in seatings([before])]
            assert sorted(winners) == list(range(100, 100 + len(winners)))
            for result in leg:
                feeders = winners[result.pairing.group * seats :][:seats]
                assert result.pairing.entrants == tuple(feeders)
        assert len(history[-1]) == 1
        assert rank(stage, entrants, history)[0] == 100
