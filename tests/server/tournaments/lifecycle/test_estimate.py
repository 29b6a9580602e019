"""What `--dry-run` says."""

from zoneinfo import ZoneInfo

import pytest

from tests.support.office import DAY, Office
from unoarena import Game
from unoarena.bots import Random
from unoarena_server.tournaments.lifecycle.estimate import estimate

pytestmark = pytest.mark.both_databases

BOTS = [f"a{n}/bot" for n in range(8)]


@pytest.fixture
def office(database):
    made = Office(database)
    made.add(*BOTS)
    return made


@pytest.fixture(scope="module")
def decisions_a_seat():
    bot, decisions = Random(), 0
    for seed in range(1000, 1400):
        game = Game("wilderness", 2, seed=seed)
        while not game.over:
            game.apply(bot.decide(game.view(game.seat)))
            decisions += 1
    return decisions / 400 / 2


def estimated(office, entrants, **fields):
    plan = office.plan(entrants, **fields)
    with office.database.read() as session:
        return estimate(session, plan)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"groups": 2},
        {"format": "swiss"},
        {"format": "knockout"},
        {"format": "gauntlet"},
        {"format": "gauntlet", "challengers": ["a5/bot"]},
        {"stages": [{"groups": 2, "advance": 4}, {"format": "knockout"}]},
    ],
    ids=str,
)
def test_the_time_is_what_the_slowest_bot_needs_for_its_games(office, decisions_a_seat, fields):
    office.set_pace("a0/bot", 0.5)
    office.set_pace("a1/bot", 0.001)
    said = estimated(office, BOTS, games=20, **fields)
    assert (said.slowest, said.slowest_seconds, len(said.unmeasured)) == ("a0/bot@1", 0.5, 6)
    done = office.run(BOTS, games=20, **fields)
    assert (said.matches, said.games) == (len(office.matches("cup")), done.games)
    (slow,) = (row for row in done.standings if row.bot == "a0/bot")
    assert said.seconds == pytest.approx(slow.games * decisions_a_seat * 0.5, rel=0.3)


def test_games_are_taken_to_be_as_long_as_the_entrants_own(office):
    # The office reports ten decisions for each seat of a game.
    office.run(BOTS, name="before")
    office.set_pace("a0/bot", 2)
    assert estimated(office, BOTS, games=100).seconds == pytest.approx(700 * 10 * 2, abs=5)


def test_before_anybody_has_entered_it_names_who_is_missing(office):
    said = estimated(office, "all", hosted_only=True, starts_at=(office.now + DAY).isoformat())
    assert (said.entrants, said.matches, said.seconds) == (0, 0, 0)
    assert list(said.left_out) == BOTS
    assert office.names() == []


def test_it_gives_a_series_next_runs_and_a_ladders_size(office):
    def estimated(**fields):
        plan = office.plan("all", timezone="Europe/Berlin", **fields)
        with office.database.read() as session:
            return estimate(session, plan)

    series = estimated(schedule="0 18 * * sat-sun")
    local = [each.astimezone(ZoneInfo(series.timezone)) for each in series.starts]
    assert ({f"{each:%a %H}" for each in local}, len(set(local))) == ({"Sat 18", "Sun 18"}, 5)
    single = estimated(entry_deadline="2100-01-01 12:00")
    assert single.starts == (single.entry_deadline,)
    ladder = estimated(format="ladder")
    assert ladder.games == pytest.approx(ladder.entrants / 2 * 2400, rel=0.05)
