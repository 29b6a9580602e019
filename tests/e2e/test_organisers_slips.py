"""What the command tells an organiser who is a little off, or wants to be sure."""

import re
import shlex

import pytest

from tests.support.arena import unique
from tests.support.waiting import wait_for
from unoarena._core.login import read_invitation
from unoarena.errors import AuthenticationError, NotFoundError

HOUSE = ["random", "greedy", "tactician"]
LATER = {"starts_at": "2099-02-06 18:00", "timezone": "Europe/Berlin"}


@pytest.mark.both_databases
def test_a_part_of_a_name_leads_to_everybody_who_has_it(arena):
    first = unique("Adé")
    names = [
        arena.admin.add_user(f"{first} {last}").account.name
        for last in ("Featherstonehaugh", "Wollstonecraft")
    ]
    with pytest.raises(NotFoundError, match=f"Did you mean '{names[0]}' or '{names[1]}'"):
        arena.admin.revoke_tokens(first.replace("é", "e"))


@pytest.mark.both_databases
def test_the_audit_finds_a_person_by_full_name_with_what_was_done_to_their_bots(arena):
    person = f"Zoë {unique('Müller')}"
    bot = arena.connect(author=arena.admin.add_user(person)).bot
    name = arena.play([bot, *HOUSE[:2]], games=2).name
    arena.admin.disqualify(name, bot, "Copied")
    arena.admin.disqualify(name, "greedy")
    assert [each.action for each in arena.admin.audit_trail(person)] == ["add-user", "disqualify"]
    assert [each.detail for each in arena.admin.audit_trail(bot)] == [f"{bot}: Copied"]
    assert "Nothing is recorded for %" in arena.run("audit", "%").stderr


@pytest.mark.both_databases
def test_the_audit_of_a_series_covers_its_runs(arena):
    name = arena.create(HOUSE, schedule="* * * * * *", games=1)
    wait_for(lambda: arena.admin.get_tournament(name).latest_run, "a run")
    arena.admin.cancel_tournament(name)
    arena.admin.disqualify(arena.finish(f"{name}/1").name, "greedy")
    assert [each.subject for each in arena.admin.audit_trail(name)] == [name, name, f"{name}/1"]


@pytest.mark.both_databases
def test_the_deadline_and_grants_show_before_the_start(arena):
    name = arena.create(HOUSE, entry_deadline="2099-02-06 12:00", **LATER)
    said = arena.run("tournament", "grant", name, "greedy@1").stdout
    assert "The entry deadline is 2099-02-06 12:00:00 CET. Granted: greedy@1." in said
    assert "Granted" not in arena.run("tournament", "show", name, token=arena.author().token).stdout


@pytest.mark.parametrize("what", ["standings", "games"])
def test_exporting_before_the_start_keeps_the_earlier_file(arena, what, tmp_path):
    name, file = arena.create(HOUSE, **LATER), tmp_path / "marks.csv"
    file.write_text("earlier")
    done = arena.run("export", what, "--tournament", name, "-o", file, ok=False)
    assert "has not started" in done.stderr
    assert file.read_text() == "earlier"


def test_places_out_of_the_order_of_win_rates_are_explained(arena):
    gone = arena.absent_bot()
    # The top seed reaches the final unopposed, and the other table's loser has the better rate.
    weak = arena.connect(arena.write_bot("def play(self, view): return None"))
    entrants = [weak.bot, *HOUSE[:2], gone.bot]
    name = arena.play(entrants, format="knockout", seeding="listed", show_up_time=0, games=40).name
    assert "Places follow the format" in arena.run("tournament", "show", name).stdout


def test_the_command_that_undoes_a_revocation_can_be_pasted(arena):
    person = f"Ida {unique('Day')}"
    before = arena.admin.add_user(person)
    assert arena.client(before.token).whoami() == before.account
    said = arena.run("user", "revoke", person).stdout
    with pytest.raises(AuthenticationError):
        arena.client(before.token).whoami()

    said = arena.run(*shlex.split(said.partition("run: unoarena")[2])).stdout
    login = read_invitation(re.search(r"unoarena login (\S+)", said)[1])
    assert arena.client(login.token).whoami() == before.account
    with pytest.raises(AuthenticationError):
        arena.client(before.token).whoami()
    done = [each.action for each in arena.admin.audit_trail(person)]
    assert done == ["add-user", "revoke-tokens", "renew-token"]


@pytest.mark.both_databases
def test_standings_show_what_the_places_go_by(arena):
    swiss = arena.play(HOUSE, format="swiss", games=1, legs=2)
    # Each leg has one winner and one bye.
    points = [row.swiss_points for row in swiss.standings]
    assert (sum(points), points) == (4, sorted(points, reverse=True))
    assert "points" in arena.run("tournament", "show", swiss.name).stdout
    grouped = arena.play([*HOUSE, arena.connect().bot], groups=2, seeding="listed", games=1)
    rows = arena.json("export", "standings", "--tournament", grouped.name)
    assert sorted(row["stage_group"] for row in rows) == list("AABB")


@pytest.mark.both_databases
def test_matches_say_who_was_absent_and_verify_what_was_played_again(arena):
    gone = arena.absent_bot()
    name = arena.play([gone.bot, *HOUSE[:2]], games=3, show_up_time="1s").name
    assert arena.run("tournament", "matches", name).stdout.count(f"{gone.bot}@1 0 (absent)") == 2
    arena.admin.repeat_matches(m.id for m in arena.admin.list_matches(name) if not m.absent)
    arena.finish(name)
    said = arena.run("verify", "--tournament", name).stdout
    assert "All 6 logs" in said
    assert "3 of the games are void" in said
