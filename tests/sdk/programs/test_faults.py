"""Programs that go wrong, on their author's machine."""

import shutil
import subprocess

import psutil
import pytest

from tests.support.authoring import COMMAND, as_json, environment, refusal, unoarena
from tests.support.programs import write_c, write_files, write_program
from tests.support.sandboxes import ended
from tests.support.waiting import wait_for
from unoarena._core.programs import program

ZERO = "print(0, flush=True)"
FEW = ("greedy", "--games", 20, "--jobs", 1, "--seed", 1)


@pytest.mark.parametrize(
    ("body", "before", "told"),
    [
        ("print(0)", "", "most likely does not flush"),
        ("print(0, end='', flush=True)", "", "End each answer with a newline"),
        (ZERO, "print('Hello!', flush=True)", "printed 'Hello!', which is no answer"),
        (ZERO, "os.write(1, bytes(5000))", "which is no answer"),
        ("print('0\\n0', flush=True)", "", "more lines than it got"),
        (f"{ZERO}; break", "", "must go on reading"),
        (ZERO, "sys.exit('no weights')", "code 1 before its first answer. It said: no weights"),
        (ZERO, "sys.exit(os.strerror(30))", "An upload can write only in /tmp"),
        (f"count == 5 and time.sleep(600); {ZERO}", "", "no answer within 2 s. It may not flush"),
    ],
)
def test_one_that_cannot_play_is_told_the_likely_cause(tmp_path, monkeypatch, body, before, told):
    monkeypatch.setattr(program, "_SUSPECT_AFTER", 0.2)
    monkeypatch.setattr(program, "HANG_SECONDS", 2 if "sleep" in body else 60)
    message = refusal("duel", write_program(tmp_path / "mine", body, before), *FEW)
    assert "Error: mine: The program" in message
    assert told in message


def test_a_slow_start_is_off_the_clock_and_is_not_taken_for_a_missing_flush(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "_SUSPECT_AFTER", 0.2)
    bot = write_program(tmp_path, before="time.sleep(2.5)")
    assert not as_json("duel", bot, *FEW, "--move-time", "2s")["standings"][0]["strikes"]


@pytest.mark.parametrize(
    ("slip", "told"),
    [
        ("1 / 0", "It said: ZeroDivisionError"),
        ("print('thinking', flush=True)", "printed 'thinking'"),
        ("print(99, flush=True); continue", "chose index 99"),
        ("print('target 9', flush=True); continue", "chose 'target 9', but the legal"),
        ("time.sleep(600)", "no answer within 3 s"),
    ],
)
def test_one_slip_is_one_strike_and_the_other_games_go_on_with_all_their_events(
    tmp_path, slip, told
):
    body = f"""
        if count == 30 and not os.path.exists("slipped"):
            open("slipped", "w").close()
            {slip}
        if view["game"] not in known and "round-start" not in line:
            sys.exit("it was not told how the game began")
        known.add(view["game"])
        print(view["legal_actions"][0], flush=True)
    """
    bot = write_program(tmp_path / "mine", body, "known = set()")
    clock = ["--move-time", "3s"] if "sleep" in slip else []
    done = unoarena("duel", bot, *FEW, *clock, "--json")
    assert told in done.stderr
    assert '"strikes": 1,' in done.stdout


def test_check_fails_one_that_keeps_crashing(tmp_path):
    bot = write_program(tmp_path, f"assert count < 3; {ZERO}")
    assert "kept failing" in unoarena("check", bot, status=1).stdout.splitlines()[-1]


def test_one_that_hangs_does_not_outlive_a_duel_that_is_killed(tmp_path):
    body = "os.fork(); open(f'{os.getpid()}.pid', 'w').close(); time.sleep(600)"
    bot = write_program(tmp_path, f"if count: {body}\n{ZERO}")
    words = [*COMMAND, "duel", str(bot), "greedy", "--jobs", "1", "--move-time", "500s"]
    with subprocess.Popen(words, env=environment()) as duel:
        try:
            wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
            family = [psutil.Process(int(file.stem)) for file in tmp_path.glob("*.pid")]
        finally:
            duel.kill()
    wait_for(lambda: all(map(ended, family)), "the program and its child to end")


def test_a_build_shows_its_errors_leaves_the_folder_clean_and_is_not_repeated(tmp_path):
    bot = write_c(tmp_path / "mine", "oops")
    assert "bot.c:4:" in refusal("duel", bot, *FEW)
    files = set(write_c(bot, 'while (fgets(line, 1 << 20, stdin)) puts("0"), fflush(0);').iterdir())
    assert "Building mine" in unoarena("duel", bot, *FEW).stderr
    assert "Building" not in unoarena("duel", bot, *FEW).stderr
    assert set(bot.iterdir()) == files


@pytest.mark.parametrize(
    ("config", "told"),
    [
        ('run = ["no-such-tool"]', "needs no-such-tool, which is not on"),
        ('run = ["./bot"]', "./bot, is not there"),
        ('run = ["./notes"]', "Run: chmod +x ./notes"),
        ('run = ["./crlf"]', "ends in CRLF"),
    ],
)
def test_a_command_that_cannot_be_run_is_named(tmp_path, config, told):
    write_files(tmp_path, {"bot.toml": config, "notes": "", "crlf": "#!/bin/sh\r\n"})
    (tmp_path / "crlf").chmod(0o755)
    assert told in refusal("duel", tmp_path, *FEW)


def test_a_script_runs_from_a_zip_and_as_an_upload_though_neither_keeps_permissions(tmp_path):
    script = "#!/bin/sh\nwhile read -r line; do echo 0; done\n"
    bot = write_files(tmp_path / "mine", {"bot.toml": 'run = "./bot.sh"', "bot.sh": script})
    zipped = shutil.make_archive(str(bot), "zip", bot)
    assert as_json("check", zipped, "--variant", "zelda", "--upload")["upload"]["accepted"]


def test_a_script_finds_its_neighbours_when_a_duel_has_several_processes(tmp_path):
    script = "import sys, near\nfor line in sys.stdin: print(0, flush=True)"
    write_files(tmp_path, {"bot.toml": 'run = "python main.py"', "main.py": script, "near.py": ""})
    result = as_json("duel", tmp_path, "greedy", "--games", 4, "--jobs", 2, apart=True)
    assert [row["strikes"] for row in result["standings"]] == [0, 0]
