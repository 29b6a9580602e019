import socket
from dataclasses import replace

import pytest

from tests.support.authoring import as_json, unoarena, write_bot
from tests.support.project import PROJECT
from unoarena._authoring.check.syntax import too_new
from unoarena._authoring.check.upload import try_upload
from unoarena._core.uploads.needs import DEFAULT_ENVIRONMENT
from unoarena.records import Package

EVERYWHERE = {"turn", "drawn card", "colour", "challenge", "UNO call", "catch"}


def test_even_a_bot_that_never_plays_meets_every_kind_of_decision(tmp_path):
    bot = write_bot(tmp_path / "idle.py", "def play(self, view): print('hm')")
    result = as_json("check", bot, apart=True)
    assert result["passed"]
    assert result["upload"]["accepted"]
    assert "Does play() lack a return?" in result["warnings"][0]
    assert {variant: set(kinds) for variant, kinds in result["decisions"].items()} == {
        "wilderness": {*EVERYWHERE, "opening colour"},
        "zelda": {*EVERYWHERE, "forced play"},
        "mario-kart": {*EVERYWHERE, "opening colour", "target"},
    }


def test_a_variant_file_brings_its_own_decisions():
    dorm = PROJECT / "examples" / "variants" / "dorm.toml"
    assert "stack" in as_json("check", "random", "--variant", dorm)["decisions"]["dorm"]


def test_errors_and_illegal_answers_are_each_shown_once_with_their_position(tmp_path):
    body = """
        def challenge(self, view): return {}["odds"]
        def choose_target(self, view): return view.seat
    """
    told = unoarena("check", write_bot(tmp_path / "bad.py", body), status=1).stdout
    assert told.count("KeyError: 'odds'") == told.count("choose_target() chose") == 1
    assert "Legal: challenge, accept." in told
    assert "Failed." in told


def test_late_answers_are_the_slowest_and_end_the_check(tmp_path):
    bot = write_bot(tmp_path / "slow.py", "def challenge(s, view): time.sleep(0.4)", "import time")
    result = as_json("check", bot, "--move-time", "300ms", status=1)
    assert [(p["reason"], p["count"]) for p in result["problems"]] == [("late", 3)]
    assert all(timing["where"].endswith("challenge") for timing in result["slowest"])


def test_a_bot_that_is_slow_on_average_runs_out_of_time(tmp_path):
    bot = write_bot(tmp_path / "slow.py", "def play(s, view): time.sleep(0.03)", "import time")
    result = as_json("check", bot, "--move-time", "250ms", "--mean-time", "1ms", status=1)
    assert "ran out of time" in result["stopped"]


def test_a_file_that_needs_its_neighbour_must_be_uploaded_as_a_folder(tmp_path):
    bot = write_bot(tmp_path / "bot.py", "pass", "import helpers, numpy, json")
    (tmp_path / "helpers.py").touch()
    (tmp_path / "test_bot.py").write_text("import pytest")
    assert "give its folder" in try_upload(bot).problem
    whole = try_upload(tmp_path)
    assert (whole.problem, whole.files, whole.missing_imports) == (None, 3, [])


@pytest.mark.parametrize(
    ("header", "accepted"),
    [("import rich", False), ("try: import rich\nexcept ImportError: pass", True)],
)
def test_an_import_that_hosted_bots_lack_is_named(tmp_path, header, accepted):
    upload = try_upload(write_bot(tmp_path / "bot.py", "pass", header))
    assert (upload.problem is None, upload.missing_imports) == (accepted, ["rich"])


def test_an_upload_that_is_too_large_or_unclear_is_refused(tmp_path):
    bot = write_bot(tmp_path / "bot.py", "pass\n")
    bot.write_text(bot.read_text() + "class Other(Bot): pass")
    assert "several bots" in try_upload(tmp_path).problem
    (tmp_path / "weights").write_bytes(bytes(21 << 20))
    assert "over the limit" in try_upload(tmp_path).problem


@pytest.mark.parametrize("code", ["open('log.txt', 'w')", "import os; os.mkdir('cache')"])
def test_an_upload_that_writes_in_its_folder_would_be_refused(tmp_path, code):
    assert "only in /tmp" in try_upload(write_bot(tmp_path / "a.py", "pass", code)).problem


def test_an_upload_may_write_temporary_files(tmp_path):
    code = "import tempfile; tempfile.TemporaryFile().close()"
    assert try_upload(write_bot(tmp_path / "a.py", "pass", code)).problem is None


def test_the_last_line_is_true_of_a_bot_that_would_be_refused_and_upload_fails_it(tmp_path):
    bot = write_bot(
        tmp_path / "bot.py", "def choose_color(s, v): import rich; return v.color or 'red'"
    )
    words = ["check", bot, "--variant", "zelda"]
    told = unoarena(*words).stdout
    assert "It fails as it plays: ModuleNotFoundError: no module rich" in told
    assert told.splitlines()[-1].startswith("Not ready to submit")
    assert unoarena(*words, "--upload", status=1).stdout.splitlines()[-1].startswith("Failed")


def test_an_arena_that_is_away_gives_way_to_the_defaults(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        login = ["--server", f"127.0.0.1:{closed.getsockname()[1]}", "--token", "any"]
        bot = write_bot(tmp_path / "bot.py", "pass")
        result = as_json("check", bot, "--variant", "zelda", "--upload", *login)
    assert result["compared_with"] == "defaults"


def test_the_arenas_own_python_and_packages_count(tmp_path):
    bot = write_bot(tmp_path / "bot.py", "pass", "import rich, helper")
    (tmp_path / "helper.py").write_text("x = 1\ntry: pass\nexcept* OSError: pass")
    (tmp_path / "train.py").write_text("this is never imported")
    rich = Package(name="rich", version="1", modules=("rich",))
    arena = replace(DEFAULT_ENVIRONMENT, packages=(rich,))
    assert try_upload(bot.parent, arena).problem is None
    older = replace(arena, python="3.10.2")
    assert "Python 3.10 cannot parse line 3 of helper.py" in try_upload(bot.parent, older).problem


@pytest.mark.parametrize(
    ("code", "fits"),
    [
        ("type Hand = list[int]", False),
        ("def first[T](items: list[T]): pass", False),
        ('f"{cards["red"]}"', False),
        ("f\"{'\\n'.join(cards)}\"", False),
        ('f"{cards\n}"', False),
        ('f"""{cards # all\n}"""', False),
        ('f"{cards[\'red\']:>{width}}\\n {{ \\" #"', True),
        ('f"""{cards["red"]\n} {f"{x!r}"}"""', True),
    ],
)
def test_syntax_is_judged_as_python_3_11_does_whichever_python_this_is(code, fits):
    assert (too_new(code, (3, 11)) is None) == fits
