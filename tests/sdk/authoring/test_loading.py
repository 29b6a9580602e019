import shutil
import sys
from pathlib import Path

import pytest

from tests.support.authoring import write_bot
from tests.support.programs import write_files
from unoarena._authoring.check.upload import try_upload
from unoarena._authoring.loading import load_bot, set_up
from unoarena._authoring.upload_source import upload_source
from unoarena.bots import Greedy
from unoarena.errors import BotLoadError


@pytest.fixture(autouse=True)
def _leaving_no_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Other tests have loaded the sample bot of the same name.
    monkeypatch.setattr(sys, "path", [p for p in sys.path if not Path(p, "sly.py").exists()])
    monkeypatch.delitem(sys.modules, "sly", raising=False)
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize("spec", ["greedy", "Greedy", "unoarena.bots:Greedy"])
def test_a_house_bot_is_found_by_name_or_class(spec):
    assert (load_bot(spec).bot, load_bot(spec).name) == (Greedy, "greedy")


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("sly", "sly"),
        ("sly/", "sly"),
        ("sly/bot.py", "sly"),
        ("sly/bot.py:Mine", "mine"),
        ("sly:Mine", "mine"),
        ("sly.bot:Mine", "mine"),
    ],
)
def test_a_bot_is_found_by_file_folder_or_module(tmp_path, spec, name):
    write_bot(tmp_path / "sly" / "bot.py", "mark = 7")
    loaded = load_bot(spec)
    assert (loaded.bot.mark, loaded.name) == (7, name)


def test_a_folder_is_searched_past_base_classes_scripts_and_tests(tmp_path):
    write_bot(tmp_path / "base.py", "mark = 1")
    (tmp_path / "best.py").write_text("from base import Mine\nclass Best(Mine):\n    mark = 2")
    (tmp_path / "train.py").write_text("raise SystemExit")
    write_bot(tmp_path / "test_best.py", "mark = 3")
    assert load_bot(".").bot.mark == 2


@pytest.mark.parametrize("module", ["helpers", ".helpers"])
def test_two_bots_keep_their_own_helpers(tmp_path, module):
    for name in "ab":
        write_bot(tmp_path / name / "bot.py", "mark = MARK", f"from {module} import MARK")
        (tmp_path / name / "helpers.py").write_text(f"MARK = {name!r}")
    assert [load_bot(name).bot.mark for name in "abab"] == list("abab")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_loads_however_it_was_saved(tmp_path, encoding):
    source = "from unoarena import Bot\r\nclass Mine(Bot):\r\n    mark = 'é'\r\n"
    (tmp_path / "mine.py").write_bytes(source.encode(encoding))
    assert load_bot(".").bot.mark == "é"


TWO_BOTS = "from unoarena import Bot\nclass A(Bot): pass\nclass B(Bot): pass"


@pytest.mark.parametrize(
    ("source", "spec", "told"),
    [
        ("x = 1", "mine.py", "has no bot"),
        ("x = 1", "mine", "Did you mean mine.py"),
        ("x = 1", "other.py", "no file or folder other.py"),
        ("x = 1", "other.py:Mine", "no file or folder other.py"),
        ("x = 1", "human", "only in a duel"),
        ("x = 1", "", "Unknown house bot"),
        ("x = (", "mine.py", r"SyntaxError.*line 1"),
        ("\nimport no_such_module", "mine.py", r"no_such_module.*mine.py, line 2"),
        ("raise SystemExit", "mine.py", "Cannot import mine.py"),
        (TWO_BOTS, "mine.py", "several bots: A, B"),
        (TWO_BOTS, "mine.py:C", "Unknown Bot class 'C'"),
    ],
)
def test_a_failure_names_its_cause(tmp_path, source, spec, told):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(BotLoadError, match=told):
        load_bot(spec)


def test_setup_runs_once(tmp_path):
    write_bot(tmp_path / "mine.py", "runs = 0\n@classmethod\ndef setup(cls): cls.runs += 1")
    bot = load_bot("mine.py").bot
    set_up(bot)
    set_up(bot)
    assert bot.runs == 1


@pytest.mark.parametrize(
    ("file", "name"), [("Mon Café (2).py", "mon-cafe-2"), ("Sly_v1.2.PY", "sly_v1.2")]
)
def test_a_files_name_is_made_fit_for_an_arena(tmp_path, file, name):
    write_bot(tmp_path / "any" / file, "pass")
    assert load_bot(f"any/{file}").name == name
    assert load_bot("any").bot.__name__ == "Mine"
    with upload_source(f"any/{file}") as (_, uploaded_as):
        assert uploaded_as == name


def test_a_mistyped_folder_is_suggested(tmp_path):
    write_bot(tmp_path / "mybot" / "bot.py", "pass")
    with pytest.raises(BotLoadError, match="Did you mean mybot"):
        load_bot("mybto")


def test_a_data_file_opened_from_the_wrong_folder_is_pointed_out(tmp_path):
    write_bot(tmp_path / "sly" / "bot.py", "pass", "open('weights.txt')")
    (tmp_path / "sly" / "weights.txt").touch()
    with pytest.raises(BotLoadError, match=r"Path\(__file__\).parent / 'weights.txt'"):
        load_bot("sly")


def test_a_class_is_uploaded_as_its_file_if_the_arena_would_pick_it(tmp_path):
    file = write_bot(tmp_path / "one.py", "pass")
    for spec in ("one.py:Mine", "one:Mine"):
        with upload_source(spec) as source:
            assert source == (file.resolve(), "mine")
    file.write_text(file.read_text() + "class Other(Bot): pass")
    with pytest.raises(BotLoadError, match="a file of its own"), upload_source("one.py:Mine"):
        pass


TRAINER = "import torch\nclass Net(torch.nn.Module): pass"


@pytest.mark.parametrize("place", ["mine", "hw3/src", "hw3/hw3/src"])
@pytest.mark.parametrize("zipped", [False, True])
def test_a_bot_is_found_further_down_past_what_is_no_bot(tmp_path, place, zipped):
    write_files(tmp_path / "given", {"README": "", "train.py": TRAINER, "notes/plan.py": "x = 1"})
    write_bot(tmp_path / "given" / place / "sly.py", "mark = helper.MARK", "import helper")
    (tmp_path / "given" / place / "helper.py").write_text("MARK = 7")
    spec = shutil.make_archive("given", "zip", tmp_path / "given") if zipped else "given"
    assert (load_bot(spec).bot.mark, load_bot(spec).name) == (7, "given")


@pytest.mark.parametrize(
    ("files", "spec", "told"),
    [
        (["a/bot.py", "b/bot.py"], ".", "several folders: a, b"),
        (["My Bot.ipynb"], "My Bot.ipynb", 'nbconvert --to script "My Bot.ipynb"'),
        (["hw/sly.ipynb", "README"], ".", "nbconvert --to script hw/sly.ipynb"),
        (["Bot.java"], "Bot.java", 'bot.toml that says: language = "java"'),
        (["src/bot.rs"], ".", 'language = "rust"'),
        (["bot.c", "bot.toml.txt"], ".", "Rename bot.toml.txt"),
        (["handed-in.zip"], ".", "give that zip"),
    ],
)
def test_files_without_one_bot_get_the_same_advice_here_and_at_upload(tmp_path, files, spec, told):
    write_files(tmp_path, dict.fromkeys(files, ""))
    with pytest.raises(BotLoadError, match=told):
        load_bot(spec)
    assert told in try_upload(tmp_path / spec).problem
