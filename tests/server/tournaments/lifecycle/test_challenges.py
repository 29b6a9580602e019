import pytest

from tests.support.office import HOUR
from unoarena.errors import UnoArenaError
from unoarena_server.tournaments.lifecycle import challenges, control

pytestmark = pytest.mark.both_databases


@pytest.fixture(autouse=True)
def _uploads(office):
    office.mark_hosted("ada/a", "bo/a", "dee/a")


def challenge(office, bot, *rivals, games=8, scoring="round", request=""):
    terms, caller = (
        challenges.Terms(bot, rivals, games, "zelda", scoring, 500),
        office.caller("ada"),
    )
    with office.database.write() as session:
        return challenges.create(session, caller, terms, request).name


def test_it_is_one_unrated_match_and_a_retry_makes_no_second(office):
    name = challenge(office, "a", "bo/a", "greedy", request="once")
    assert challenge(office, "a", "bo/a", "greedy", request="once") == name
    office.start(name, office.now + HOUR)
    assert office.finish(name).games == 8
    assert [match.bots for match in office.matches(name)] == [("ada/a@1", "bo/a@1", "greedy@1")]
    assert office.ratings() == {}


@pytest.mark.parametrize(
    ("bots", "games", "refusal"),
    [
        (("bo/a", "greedy"), 8, "not your bot"),
        (("a", "cy/a"), 8, "Only uploads and house bots"),
        (("a", "dee/a"), 8, "no longer plays"),
        (("a", "ada/a"), 8, "only one seat"),
        (("a",), 8, "from 1 to 9 rivals"),
        (("a", "greedy"), 10_001, "1 to 10,000 games"),
    ],
)
def test_what_may_not_be_played_is_refused(office, bots, games, refusal):
    office.revoke("dee")
    with pytest.raises(UnoArenaError, match=refusal):
        challenge(office, *bots, games=games)


def test_the_quota_counts_long_games_for_more_and_few_run_at_once(office):
    office.do(control.cancel, challenge(office, "a", "greedy", games=10_000))
    challenge(office, "a", "greedy", games=1900, scoring="points")
    with pytest.raises(UnoArenaError, match="1,000 are left of your quota of 20,000"):
        challenge(office, "a", "greedy", games=1001)
    for _ in range(2):
        challenge(office, "a", "greedy")
    with pytest.raises(UnoArenaError, match="3 challenges under way"):
        challenge(office, "a", "greedy")
