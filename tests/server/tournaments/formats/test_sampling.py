from collections import Counter
from itertools import chain, combinations

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from tests.server.tournaments.formats.stages import COUNTS, SEATS, SEEDS, meetings, quick, spread
from unoarena_server.tournaments.formats.sampling import sample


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
