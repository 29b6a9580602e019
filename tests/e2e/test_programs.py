"""Bots in every language, from `new` to the standings."""

import shutil

import pytest

from tests.support.arena import unique
from tests.support.programs import write_c, write_files, write_program, write_starter
from tests.support.sandboxes import needs_sandbox
from tests.support.watching import fetch
from unoarena._core.programs.languages import LANGUAGES
from unoarena.rules import VARIANTS

pytestmark = needs_sandbox


def folder(arena):
    return arena.folder / unique("program")


def submit(arena, path):
    """As a new author, without waiting. Returns the version's name."""
    with arena.client(arena.author().token) as author:
        return author.submit(path, "mine").version.name


def logs(arena, version):
    return "".join(piece.text for piece in arena.admin.bot_logs(version))


@pytest.mark.slow
def test_a_class_in_every_language_plays_one_graded_round_robin(arena, tmp_path):
    languages = ["python", *LANGUAGES]
    versions = [submit(arena, write_starter(folder(arena), each)) for each in languages]
    tried = [arena.admin.wait_for_trial(version) for version in versions]
    assert [(v.language, v.state) for v in tried] == [(each, "ready") for each in languages]
    bots = [version.bot for version in tried]
    done = arena.play(bots, variants=list(VARIANTS), games=10, hosted_only=True)
    assert (done.games, done.walkovers) == (21 * 3 * 10, 0)
    assert [row.strikes for row in done.standings] == [0] * len(bots)
    arena.run("export", "submissions", "--tournament", done.name, "--output", tmp_path)
    exported = {path.name for path in (tmp_path / versions[languages.index("java")]).iterdir()}
    assert exported == {"Bot.java", "Uno.java", "bot.toml"}

    said = arena.run("environment").stdout
    page = fetch(f"{arena.endpoints['http']}/join")[1]
    found = arena.admin.get_environment()
    assert [each.name for each in found.languages] == list(LANGUAGES)
    for version in (found.python, *(x.version for x in (*found.languages, *found.packages))):
        assert version in said
        assert version in page


def test_a_zip_with_a_program_further_down_is_built_and_plays_at_four_seats(arena):
    given = write_files(folder(arena), {"hw/README": "", "__MACOSX/hw/._README": ""})
    write_starter(given / "hw" / "src", "c")
    author = arena.author()
    zipped = shutil.make_archive(str(given), "zip", given)
    assert "passed" in arena.run("submit", zipped, "--name", "mine", token=author.token).stdout
    name = f"{author.account.name}/mine"
    assert logs(arena, name) == "[arena] Building: gcc -O2 -o bot bot.c -lm\n"
    done = arena.play([name, "random", "greedy", "tactician"], seats=4, games=8)
    assert (done.games, sum(row.strikes for row in done.standings)) == (8, 0)


@pytest.mark.slow
def test_a_python_bot_further_down_has_its_own_files_whatever_they_are_called(arena):
    code = (
        "import random\nfrom unoarena import Bot\nclass Mine(Bot):\n    def play(self, view):\n"
        "        import statistics\n        print(statistics.MARK, open('notes').read())\n"
        "        return random.choice(view.playable)"
    )
    own = {"bot.py": code, "random.py": "1 / 0", "statistics.py": "MARK = 'own'", "notes": "data"}
    given = write_files(folder(arena), {"README": ""})
    write_files(given / "a" / "b", own)
    version = submit(arena, given)
    assert arena.admin.wait_for_trial(version).state == "ready"
    assert logs(arena, version).startswith("own data\n")


@pytest.mark.slow
def test_programs_that_cannot_play_are_told_why_while_another_passes(arena):
    loop = "while (fgets(line, 1 << 20, stdin))"
    hoard = "class Bot { public static void main(String[] a) { byte[] b = new byte[1 << 30]; } }"
    tenth = 'for (int n = 0; fgets(line, 1 << 20, stdin); puts("0"), fflush(0)) if (++n == 10)'
    java = write_files(write_starter(folder(arena), "java"), {"Bot.java": hoard})
    causes = {
        write_c(folder(arena), "int x = ;"): "The build exited with code 1. bot.c:4:9: error:",
        write_c(folder(arena), f'{loop} puts("0");'): "flush standard output (fflush(stdout))",
        write_c(folder(arena), f'{loop} puts("hi"), fflush(0);'): "printed 'hi', which is no",
        write_c(folder(arena), f"{tenth} for (;;);"): "endless loop",
        write_c(folder(arena), f"{tenth} return 3;"): "exited with code 3",
        java: "OutOfMemoryError",
        write_starter(folder(arena), "javascript"): "It won",
    }
    versions = [submit(arena, path) for path in causes]
    for version, cause in zip(versions, causes.values(), strict=True):
        assert cause in arena.admin.wait_for_trial(version).verdict
    assert "int x = ;" in logs(arena, versions[0])


@pytest.mark.slow
def test_a_connected_program_pays_one_strike_for_a_crash_and_plays_on(arena):
    body = """
        if count == 50 and not os.path.exists("crashed"):
            open("crashed", "w").close()
            raise KeyError("odds")
        print(0, flush=True)
    """
    bot = arena.connect(write_program(folder(arena), body)).bot
    done = arena.play([bot, "greedy"], games=100, move_time="30s")
    assert (done.games, sum(row.strikes for row in done.standings)) == (100, 1)
    (strike,) = arena.admin.list_versions(bot)[0].recent_strikes
    assert "KeyError: 'odds'" in strike.detail
