"""Renaming and removing an account."""

import dataclasses
import re

import pytest
from sqlalchemy import select, update

from tests.support.office import DAY, TEACHER, Office
from unoarena import Game, GameLog, testing
from unoarena._core.verification import verify_games
from unoarena.bots import Random
from unoarena.errors import ConflictError, NotFoundError
from unoarena_server.accounts import teams, users
from unoarena_server.bots import output
from unoarena_server.people import removal, renaming
from unoarena_server.store import former_names, games, models
from unoarena_server.store.models import Base, FormerName, Match, Upload
from unoarena_server.tournaments.lifecycle import corrections, latecomers

pytestmark = pytest.mark.both_databases

# Her name is the start of another's, and her bot's holds it too.
MIA, OTHER = "mia.b/mia.bs", "mia.bo/a"


@pytest.fixture
def office(database):
    made = Office(database)
    made.upload(MIA)
    made.add(OTHER, "cy/a", group="class")
    made.run([MIA, OTHER, "cy/a"], games=3, format="gauntlet", variants=["wilderness"])
    write_logs(made)
    return made


def write_logs(office):
    """Real ones, in place of the office's stand-ins."""
    for match in office.matches("cup"):
        with office.database.write() as session:
            for row in session.scalars(select(models.Game).filter_by(match_id=match.id)):
                game = Game("wilderness", 2)
                won = testing.play(game, [Random, Random])
                bots = match.bots if won == row.winner else match.bots[::-1]
                row.log = GameLog.from_game(game, bots, f"{match.id}-{row.number}").to_bytes()


def verify(office):
    with office.database.read() as session:
        matches = session.scalars(select(Match).filter_by(tournament_id=office.id("cup")))
        found = [game for each in matches.all() for game in games.of_match(session, each, 0, 99)]
    return verify_games(office.matches("cup"), found)


def everything(office):
    """All that is stored, as text, with the logs unpacked."""
    with office.database.read() as session:
        rows = [row for t in Base.metadata.sorted_tables for row in session.execute(select(t))]
    cells = (cell for row in rows for cell in row)
    return " ".join(
        str(
            GameLog.from_bytes(cell).bots
            if isinstance(cell, bytes) and cell[:3] == b"UNO"
            else cell
        )
        for cell in cells
    )


def rewrite_logs(office):
    while former_names.rewrite_logs(office.database):
        pass


def test_a_new_name_reaches_results_logs_and_files_and_the_logs_verify_throughout(
    office, monkeypatch
):
    monkeypatch.setattr(former_names, "_GAMES_AT_ONCE", 2)
    office.create([MIA, OTHER], name="next", entry_deadline=(office.now + DAY).isoformat())
    office.do(latecomers.extend, "next", "mia.b", (office.now + 2 * DAY).isoformat())
    before = office.show("cup").standings
    office.manage(renaming.rename, "mia.b", "Mia C")
    assert verify(office) == 6
    office.manage(renaming.rename, "mia-c", "lena")
    with pytest.raises(ConflictError, match="still being taken out"):
        office.manage(renaming.rename, "cy", "mia-c")
    with pytest.raises(ConflictError, match="is taken"):
        office.manage(renaming.rename, "cy", "lena")
    assert verify(office) == 6
    rewrite_logs(office)
    assert verify(office) == 6
    # The office makes its fingerprints from a name and a date.
    assert not re.search(r"mia\.b/(?!mia\.bs 20)", everything(office))
    assert office.show("cup").standings == tuple(
        dataclasses.replace(row, bot="lena/mia.bs") if row.bot == MIA else row for row in before
    )
    office.start("next", office.now + 2 * DAY)
    assert sorted(office.entered("next")) == ["lena/mia.bs@1", f"{OTHER}@1"]
    assert office.show("trial/lena/mia.bs@1").state == "finished"


def test_games_in_flight_under_the_old_name_are_played_again(office):
    office.start(office.create([MIA, OTHER], name="live"))
    held = office.lease("live")
    office.manage(renaming.rename, "mia.b", "lena")
    assert office.commit(held) == {held[0].match}
    assert "lena/mia.bs@1" in [player.name for player in office.lease("live")[0].players]


def test_removal_leaves_nothing_of_the_person_and_all_of_the_others_results(office):
    (version,) = office.versions(MIA)
    office.manage(teams.join, "mia.b", "red")
    office.manage(renaming.rename, "mia.b", "mia.b2")
    rewrite_logs(office)
    office.manage(renaming.rename, "mia.b2", "mia.b")
    with office.database.write() as session:
        account = users.find(session, "mia.b")
        account.full_name, account.details = "Secret Name", [["ID", "secret"]]
        account.identifiers = [["id", "secret"]]
        session.add(Upload(version_id=version, archive=b"secret code"))
        output.add_output(session, version, "secret output")
    office.add("mia.b/second", hosted=True)
    others = [row for row in office.show("cup").standings if row.bot != MIA]
    elo = office.ratings()[f"{OTHER}@1"]

    placeholder = office.manage(removal.remove, "mia.b")
    assert verify(office) == 6
    rewrite_logs(office)
    stored = everything(office).replace("mia.bo", "").lower()
    assert ("mia" in stored, "secret" in stored) == (False, False)
    assert verify(office) == 6
    assert [r for r in office.show("cup").standings if r.bot != f"{placeholder}/bot-1"] == others
    assert office.ratings()[f"{OTHER}@1"] == elo
    assert office.show(f"trial/{placeholder}/bot-2@1").state == "cancelled"
    assert [entry.name for entry in office.plan("all").entries.entered] == ["cy/a@1", f"{OTHER}@1"]
    with pytest.raises(NotFoundError):
        office.manage(removal.remove, placeholder)
    with pytest.raises(ConflictError, match="removed"), office.database.write() as session:
        corrections.repeat(session, TEACHER, [office.matches("cup")[0].id])


def test_somebody_in_a_running_tournament_must_be_disqualified_first(office):
    office.start(office.create([MIA, OTHER, "cy/a"], name="live"))
    with pytest.raises(ConflictError, match="has a bot in live"):
        office.manage(removal.remove, "mia.b")
    office.do(corrections.disqualify, "live", MIA, "")
    office.manage(removal.remove, "mia.b")
    assert office.finish("live").games == 8


def test_pruned_logs_stay_pruned(office):
    office.manage(renaming.rename, "mia.b", "lena")
    with office.database.write() as session:
        session.execute(update(models.Game).values(log=None))
    rewrite_logs(office)
    with office.database.read() as session:
        assert session.scalars(select(FormerName.id)).all() == []
        assert set(session.scalars(select(models.Game.log))) == {None}
