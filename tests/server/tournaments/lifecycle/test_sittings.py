from dataclasses import replace

import pytest
from sqlalchemy import func, select, update

from tests.support.office import HOUR
from unoarena._core.verification import verify_games
from unoarena.errors import LogError, UnoArenaError
from unoarena_server.accounts import users
from unoarena_server.bots import descriptions
from unoarena_server.people import removal
from unoarena_server.store import games
from unoarena_server.store.models import Match, Sitting, Tournament, Version
from unoarena_server.tournaments.lifecycle import control, corrections, due, sittings
from unoarena_server.tournaments.lifecycle.sittings import Sitter, Terms

pytestmark = pytest.mark.both_databases

ADA = Sitter.of_account(1)


@pytest.fixture(autouse=True)
def _uploads(office):
    office.mark_hosted("bo/a", "dee/a")
    office.connect_all()


def sit(office, *rivals, sitter=ADA, scoring="round", target=500):
    with office.database.write() as session:
        match = sittings.create(session, sitter, {}, Terms(rivals, "zelda", scoring, target))
        return session.scalar(select(Tournament.name).join(Match).where(Match.id == match))


def test_it_is_one_game_that_leaves_no_mark_on_any_bot_or_list(office):
    with office.database.read() as session:
        before = descriptions.summaries(session)
    name = sit(office, "bo/a", "greedy", "greedy")
    assert office.finish(name).games == 1
    (match,) = office.matches(name)
    assert sorted(match.bots) == ["a person@1", "bo/a@1", "greedy@1", "greedy@1"]
    assert office.ratings() == {}
    with office.database.read() as session:
        assert descriptions.summaries(session) == before
        assert session.scalar(select(func.sum(Version.decisions))) == 0
        assert descriptions.recent_losses(session, *office.versions("bo/a")) == []
        assert sittings.rivals(session)[4:] == ["tactician", "bo/a", "dee/a"]
    office.start(office.create("all"))
    assert len(office.entered("cup")) == 4
    with pytest.raises(UnoArenaError, match="cannot contain"):
        office.create(["a person@1", "greedy"], name="other")


def test_a_win_by_a_version_with_several_seats_verifies(office):
    name = sit(office, "greedy", "greedy")
    office.finish(name, winners=lambda names: [names.index("greedy@1")])
    (match,) = office.matches(name)
    with office.database.read() as session:
        (game,) = games.of_match(session, session.get(Match, match.id), 0, 9)
    assert verify_games([match], [replace(game, log=b"")]) == 0
    with pytest.raises(LogError, match="stored wins"):
        verify_games([match], [replace(game, log=b"", winner="a person@1")])


@pytest.mark.parametrize(
    ("rivals", "fields", "refusal"),
    [
        ((), {}, "from 1 to 9 rivals"),
        (["greedy"] * 10, {}, "from 1 to 9 rivals"),
        (["cy/a"], {}, "its author's machine"),
        (["dee/a"], {}, "no longer plays"),
        (["gredy"], {}, "Did you mean 'greedy'"),
        (["greedy"], {"scoring": "golf"}, "Unknown scoring"),
        (["greedy"], {"target": 0}, "from 1 to 2,000"),
    ],
)
def test_what_may_not_be_played_is_refused(office, rivals, fields, refusal):
    office.revoke("dee")
    with pytest.raises(UnoArenaError, match=refusal):
        sit(office, *rivals, **fields)


def test_sittings_are_limited_for_each_person_for_guests_and_in_all(office, monkeypatch):
    for limit, most in {"MAX_OF_GUESTS": 1, "MAX_IN_ALL": 4, "MAX_EACH_A_DAY": 3}.items():
        monkeypatch.setattr(sittings, limit, most)

    def refused(why, sitter):
        with pytest.raises(UnoArenaError, match=why):
            sit(office, "greedy", sitter=sitter)

    first, second = sit(office, "greedy"), sit(office, "greedy")
    refused("at 2 tables", ADA)
    sit(office, "greedy", sitter=Sitter.of_browser("one"))
    refused("left for guests", Sitter.of_browser("another"))
    sit(office, "greedy", sitter=Sitter.of_account(2))
    refused("All 4 tables", Sitter.of_account(3))
    office.do(control.cancel, first)
    sit(office, "greedy")
    office.do(control.cancel, second)
    refused("in 24 hours", ADA)


def test_one_that_no_worker_takes_is_closed(office):
    old, new = sit(office, "greedy"), sit(office, "greedy")
    with office.database.write() as session:
        assert due.find_work(session)[0] == office.id(new)
        waited = update(Match).filter_by(tournament_id=office.id(old))
        session.execute(waited.values(queued_at=office.now - HOUR))
        sittings.close_unstarted(session)
    assert [office.row(name).state for name in (old, new)] == ["cancelled", "running"]


def test_an_organiser_can_only_cancel_it(office):
    name = sit(office, "greedy")
    for action, *arguments in [(control.pause,), (corrections.disqualify, "greedy", "")]:
        with pytest.raises(UnoArenaError, match="can only be cancelled"):
            office.do(action, name, *arguments)


def test_removing_its_person_or_a_rivals_author_closes_it(office):
    with office.database.read() as session:
        cy = Sitter.of_account(users.find(session, "cy").id)
    own, against = sit(office, "greedy", sitter=cy), sit(office, "bo/a")
    for name in ("cy", "bo"):
        office.manage(removal.remove, name)
    assert {office.row(name).state for name in (own, against)} == {"cancelled"}
    with office.database.read() as session:
        assert session.scalars(select(Sitting.sitter)).all() == [ADA.key]
