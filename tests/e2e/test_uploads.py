"""Uploads, from `submit` to a sandbox and back."""

import contextlib
import shutil
import socket
import venv
from pathlib import Path

import psutil
import pytest
import typing_extensions

from tests.support.waiting import wait_for
from unoarena import errors


@pytest.fixture
def author(arena):
    author = arena.author()
    if "Uploads cannot run" in arena.log.read_text():
        pytest.skip("no sandbox works here (Debian: bubblewrap)")
    return author


def submit(arena, author, path, ok=True):
    return arena.run("submit", path, "--name", "mine", token=author.token, ok=ok)


def current(arena, author):
    name = f"{author.account.name}/mine"
    return next(each.version for each in arena.admin.list_bots() if each.bot == name)


@pytest.mark.both_databases
def test_a_new_project_is_submitted_rated_and_entered(arena, author):
    project = f"project-{author.account.name}"
    arena.run("new", project)
    said = submit(arena, author, project).stdout
    name = f"{author.account.name}/mine"
    assert f"Received {name}@1" in said
    assert "passed and is current" in said
    for variant in ("wilderness", "zelda", "mario-kart"):
        rows = arena.json("leaderboard", "--variant", variant, token=author.token)
        assert [row["games"] for row in rows if row["bot"] == name] == [100]
    done = arena.play([name, "greedy"], games=50, hosted_only=True)
    assert (done.games, done.walkovers) == (50, 0)
    shown = arena.run("bot", "show", "mine", token=author.token).stdout
    assert "Recent losses" in shown
    assert "against random (95% interval" in shown
    compared = arena.run("compare", "mine", "random", token=author.token).stdout
    assert f"the lead of {name}@1 is" in compared


@pytest.mark.slow
def test_settings_make_a_version_that_plays_with_them(arena, author):
    file = arena.write_bot("word = 'plain'\n@classmethod\ndef setup(cls): print('I am', cls.word)")
    submit(arena, author, f"{file}(word='tuned')")
    assert "I am tuned" in arena.run("bot", "logs", "mine", token=author.token).stdout
    arena.run("challenge", "mine", "greedy", "--games=2", "--save=a.parquet", token=author.token)
    assert (arena.folder / "a.parquet").read_bytes().endswith(b"PAR1")
    refused = arena.run("challenge", "mine(word='')", "greedy", token=author.token, ok=False)
    assert "keeps the settings that it came with" in refused.stderr
    for version, word in enumerate(["one", "two"], 2):
        connected = arena.connect(f"{file}(word='{word}')", author=author, name="mine")
        assert f"I am {word}" in connected.log.read_text()
        assert current(arena, author) == version


@pytest.mark.both_databases
def test_the_same_bytes_are_one_version_and_become_current_again(arena, author):
    first, second = arena.write_bot("x = 1"), arena.write_bot("x = 2")
    submit(arena, author, first)
    submit(arena, author, second)
    assert current(arena, author) == 2
    assert "mine@1" in submit(arena, author, first).stdout
    assert current(arena, author) == 1
    arena.run("bot", "use", "mine@2", token=author.token)
    assert current(arena, author) == 2


def test_a_version_that_fails_is_told_why_and_never_plays(arena, author):
    submit(arena, author, arena.write_bot())
    empty = arena.folder / "empty.py"
    empty.write_text("x = 1\n")
    for file, cause in [
        (arena.write_bot(before="import no_such_module"), "No module named 'no_such_module'"),
        (empty, "has no bot"),
        (arena.write_bot(before="class Other(Bot): pass"), "several bots: Mine, Other"),
        (arena.write_bot("def play(self, view): return 1 / 0"), "ZeroDivisionError"),
        (arena.write_bot("def play(self, view): os._exit(7)"), "code 7"),
        (arena.write_bot(before="print('bye', flush=True); os._exit(3)"), "code 3. Its last"),
        (arena.write_bot(before="hoard = bytearray(2 << 30)"), "MemoryError"),
    ]:
        assert cause in submit(arena, author, file, ok=False).stderr
        assert current(arena, author) == 1
    client = arena.client(author.token)
    wait_for(
        lambda: [each.version for each in client.list_versions("mine") if each.ratings] == [1],
        "only the version that passed to be rated",
    )
    assert (
        "failed its trial" in arena.run("bot", "use", "mine@2", token=author.token, ok=False).stderr
    )


@pytest.mark.both_databases
def test_a_failed_version_is_tried_again_and_keeps_its_time_received(arena, author):
    file = arena.write_bot(before="print('tried'); 1 / 0")
    client, name = arena.client(author.token), f"{author.account.name}/mine@1"
    submit(arena, author, file, ok=False)
    (first,) = client.list_versions("mine")
    receipt = client.submit(file, "mine")
    assert (receipt.version.state, receipt.received_at) == ("trial", first.received_at)
    client.wait_for_trial(name)
    assert arena.run("bot", "retry", name, ok=False).stderr.count("tried\n") == 1
    assert arena.run("bot", "logs", name).stdout.count("tried\n") == 3
    assert [each.received_at for each in client.list_versions("mine")] == [first.received_at]


def test_a_sandbox_that_the_host_kills_fails_no_trial(arena, author):
    client = arena.client(author.token)
    name = client.submit(arena.write_bot(before="print('up'); time.sleep(4)"), "mine").version.name
    wait_for(lambda: "up" in arena.run("bot", "logs", name).stdout, "the bot to start")
    for process in arena.child("worker").children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "unoarena._play.hosted" in process.cmdline():
                process.kill()
    assert client.wait_for_trial(name).state == "ready"
    assert "does not blame the bot" in arena.run("bot", "logs", name).stdout


@pytest.mark.slow
def test_a_trial_waits_while_the_operators_environment_is_broken(start_arena, author, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    ours = Path(typing_extensions.__file__).parent
    for name in ("grpc", "google", "platformdirs"):
        shutil.copytree(ours / name, packages / name)
    shutil.copy(typing_extensions.__file__, packages)
    arena = start_arena("--sandbox-python", tmp_path / "env/bin/python")
    (packages / "grpc").rename(packages / "away")
    client = arena.client(arena.author().token)
    name = client.submit(arena.write_bot(), "mine").version.name
    wait_for(lambda: "can run uploads" in client.list_versions(name)[0].trial_waiting_for)
    assert "it lacks grpcio" in arena.log.read_text()
    (packages / "away").rename(packages / "grpc")
    assert client.wait_for_trial(name).state == "ready"


@pytest.mark.both_databases
def test_a_bot_has_its_data_and_its_output_but_nothing_of_the_host(arena, author):
    folder = arena.folder / f"folder-{author.account.name}"
    folder.mkdir()
    (folder / "weights.txt").write_text("forty-two")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (folder / "bot.py").write_text(f"""
import os, socket
from unoarena import Bot
print("data", open("weights.txt").read())
print("secret", os.path.exists({str(arena.data_dir / "admin.token")!r}))
print("network", socket.socket().connect_ex({listener.getsockname()!r}) == 0)
class Mine(Bot):
    def play(self, view):
        print("x" * 5000)
        return super().play(view)
""")
        submit(arena, author, folder)
    output = arena.run("bot", "logs", "mine", token=author.token).stdout
    assert output.startswith("data forty-two\nsecret False\nnetwork False\n")
    assert len(output) < 400_000


def test_a_sandboxs_token_can_only_play(arena, author):
    probe = """
    import inspect
    from unoarena import Client, errors
    login = next(f for f in inspect.stack() if f.function == "main").frame.f_locals["login"]
    try:
        Client(str(login.address), login.token).list_bots()
    except errors.PermissionDeniedError as error:
        print("refused:", error)
    """
    submit(arena, author, arena.write_bot(before=probe))
    assert "it can only play" in arena.run("bot", "logs", "mine", token=author.token).stdout


@pytest.mark.slow
def test_a_bot_that_hangs_loses_its_own_games_and_is_not_left_running(arena, author):
    # It behaves through its trial, which has two seats.
    body = """
    def play(self, view):
        while len(view.hand_sizes) == 3:
            pass
        return super().play(view)
    """
    submit(arena, author, arena.write_bot(body))
    name = f"{author.account.name}/mine"
    # More games than it can have in flight, which a stand-in finishes.
    stuck = arena.create([name, "random", "greedy"], seats=3, games=900)
    other = arena.play(["random", "greedy"], games=500)
    assert [(row.games, row.strikes) for row in other.standings] == [(500, 0)] * 2
    rows = {row.bot: row for row in arena.finish(stuck).standings}
    assert rows[name].walkovers > 0
    for row in (rows["random"], rows["greedy"]):
        assert (row.strikes, row.games, row.short_games) == (0, 900, rows[name].walkovers)
    worker = arena.child("worker")
    wait_for(lambda: not [c for c in worker.children() if c.status() != psutil.STATUS_ZOMBIE])


@pytest.mark.slow
def test_a_bot_that_loops_in_its_trial_is_told_so(arena, author):
    bot = arena.write_bot("def play(self, view):\n    while True: pass")
    assert "stopped answering" in submit(arena, author, bot, ok=False).stderr


@pytest.mark.both_databases
def test_a_failed_import_is_told_once_and_in_the_authors_own_lines(arena, author):
    said = submit(arena, author, arena.write_bot(before="1 / 0"), ok=False).stderr
    assert said.count("Cannot import") == 1
    assert 'File "/bot/' in said
    assert "_loading.py" not in said


def test_a_house_bot_can_be_submitted_as_ones_own(arena, author):
    assert "passed and is current" in submit(arena, author, "greedy").stdout


@pytest.mark.slow
def test_a_bot_that_never_finishes_starting_fails_its_trial(arena, author):
    said = submit(arena, author, arena.write_bot(before="time.sleep(600)"), ok=False).stderr
    assert f"did not start within {arena.times.start_up} s" in said


@pytest.mark.slow
@pytest.mark.both_databases
def test_more_hosted_bots_than_cores_take_turns(arena, author):
    client = arena.client(author.token)
    versions = [client.submit(arena.write_bot(), f"b{n}").version for n in range(4)]
    # The trials are still queued, and pairing waits for them.
    names = [version.bot for version in versions]
    pairs, table = arena.create(names, games=30), arena.create(names, games=40, seats=4)
    for done, games in ((arena.finish(pairs), 180), (arena.finish(table), 40)):
        assert (done.games, done.walkovers) == (games, 0)
        assert sum(row.strikes for row in done.standings) == 0


def test_an_upload_past_the_limit_or_the_quota_is_refused(arena, author):
    folder = arena.folder / f"large-{author.account.name}"
    folder.mkdir()
    (folder / "bot.py").write_text(arena.write_bot().read_text())
    (folder / "model.bin").write_bytes(bytes(21 << 20))
    assert "model.bin" in submit(arena, author, folder, ok=False).stderr
    arena.admin.update_user(author.account.name, max_uploads=0)
    with pytest.raises(errors.LimitError, match="quota of 0 uploads"):
        arena.client(author.token).submit(arena.write_bot(), "mine")


SIMULATING = """
def play(self, view):
    from unoarena import sim

    chances = [sim.win_chances(view, 20, action=f"play {card}") for card in view.playable]
    return view.playable[chances.index(max(chances, key=lambda each: each[view.seat]))]
"""


@pytest.mark.slow
def test_an_upload_uses_the_simulator_without_compiling_it(arena, author):
    """It imports it as late as it can, on its clock, and then meets the champion."""
    submit(arena, author, arena.write_bot(SIMULATING.strip()))
    done = arena.play([f"{author.account.name}/mine", "champion"], games=20, hosted_only=True)
    assert (done.games, done.walkovers) == (20, 0)
    assert "Compiling" not in arena.run("bot", "logs", "mine", token=author.token).stdout
    assert arena.log.read_text().count("Compiling the simulator for the uploads") == 1
    for process in psutil.Process(arena.process.pid).children():
        assert not [x.path for x in process.memory_maps() if "llvmlite" in x.path]
