import pytest

from tests.support.authoring import as_json, unoarena, write_bot
from tests.support.project import PROJECT
from unoarena._authoring.check.upload import try_upload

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
