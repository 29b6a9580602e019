"""Large classes and large files, beside everything else that an arena does."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from tests.support.arena import unique
from tests.support.office import Office
from tests.support.waiting import wait_for
from unoarena import errors
from unoarena_server.store.database import Database
from unoarena_server.store.models import Match


@pytest.mark.slow
@pytest.mark.both_databases
def test_59_700_matches_are_created_while_other_calls_are_answered(start_arena):
    arena = start_arena()
    office = Office(Database(arena.database_url))
    office.add(*(f"student{n}/bot" for n in range(200)))
    file = arena.write_tournament("all", variants=["wilderness", "zelda", "mario-kart"], games=200)
    assert arena.admin.estimate_tournament(file).matches == 59_700
    created = arena.admin.create_tournament(file)
    assert (created.state, created.planned_games) == ("scheduled", 59_700 * 200)

    counts = [0]

    def more_are_queued():
        arena.author()
        assert len(arena.admin.list_bots()) > 200
        with office.database.read() as session:
            count = session.scalar(select(func.count()).select_from(Match))
        return count > counts[-1] and count

    while counts[-1] < 59_700:
        counts.append(wait_for(more_are_queued, f"more than {counts[-1]:,} matches"))
    assert counts[-1] == 59_700
    # Calls that read and write came through between the parts, and not only after the last.
    assert len(counts[1:-1]) >= 3
    assert arena.play(["random", "greedy"]).games == 20
    assert len(arena.admin.get_tournament(created.name).standings) == 200
    office.database.engine.dispose()


@pytest.mark.parametrize("method", ["create_tournament", "edit_tournament"])
@pytest.mark.both_databases
def test_a_file_is_checked_without_the_writers_turn(arena, method):
    file = arena.write_tournament([f"nobody/bot{n}" for n in range(15_000)])
    database = Database(arena.database_url)
    with ThreadPoolExecutor(1) as pool, database.engine.connect() as connection:
        database.begin_writing(connection)
        asked = pool.submit(getattr(arena.admin, method), file)
        # PostgreSQL would end the turn of a writer that fell silent.
        wait_for(lambda: connection.exec_driver_sql("SELECT 1") and asked.done(), seconds=15)
    with pytest.raises(errors.InvalidInputError, match="Unknown bot 'nobody/bot0'"):
        asked.result()
    database.engine.dispose()


@pytest.mark.both_databases
def test_a_roster_with_a_bad_row_imports_nothing_and_a_later_one_only_its_changes(arena):
    first, second, third = (unique("pupil") for _ in range(3))
    roster = arena.folder / f"{unique('roster')}.csv"
    roster.write_text(f"name,group,invitation\n{first},a,yes\n,a,\n{second},a,no\n")
    assert "Line 3: The name is missing." in arena.run("user", "import", roster, ok=False).stderr
    assert first not in arena.run("user", "list").stdout

    roster.write_text(f"name,group,invitation\n{first},a,yes\n{second},a,no\n")
    mails = arena.folder / arena.json("user", "import", roster)["invitations"]
    kept = mails.read_text()
    assert kept.startswith("name,group,account,roster invitation,invitation,link\n")
    assert mails.stat().st_mode & 0o077 == 0

    roster.write_text(f"NAME,Group,INVITATION\n{first},a,yes\n{second},b,no\n{third},b,\n")
    said = arena.run("user", "import", roster).stdout
    assert f"1 created, 1 updated, 1 unchanged.\nUpdated: {second}." in said
    assert mails.read_text() == kept
    moved = next(each for each in arena.admin.list_users() if each.name == second)
    assert (moved.group, [detail.column for detail in moved.details]) == ("b", ["invitation"])
    assert "This is an invitation" in arena.run("user", "import", mails, ok=False).stderr
