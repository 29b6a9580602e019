import gc
import pickle
import shutil
import weakref
from pathlib import Path

import pytest

from tests.support.authoring import as_json, forgetting_bots, unoarena, write_bot
from tests.support.programs import write_program
from unoarena._authoring.loading import load_bot, unload
from unoarena._authoring.upload_source import upload_source
from unoarena.bots import Searcher
from unoarena.errors import BotLoadError

IDLER = "idle = False\ndef play(self, view): return None if Mine.idle else view.playable[0]"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with forgetting_bots():
        yield


@pytest.mark.parametrize(
    ("bot", "label"),
    [
        ("kit/bot.py", "kit"),
        ("kit/bot.py:Mine", "mine"),
        ("kit", "kit"),
        ("kit.zip", "kit"),
        ("kit.bot:Mine", "mine"),
        ("Mon Robot (2).py", "mon-robot-2"),
        ("Mon Robot (2)", "mon-robot-2"),
        ("odd(mark=5)", "odd-mark-5"),
        ("odd(mark=5):Mine", "odd-mark-5"),
    ],
)
def test_any_way_to_name_a_bot_takes_settings_which_stay_its_own(bot, label):
    for file in ("kit/bot.py", "Mon Robot (2).py", "Mon Robot (2)/bot.py", "odd(mark=5)/bot.py"):
        write_bot(Path(file), "mark = 0\nword = None")
    shutil.make_archive("kit", "zip", "kit")
    plain, one, other = map(load_bot, [bot, f"{bot}(word='a:(b', mark = -1.5)", f"{bot}(mark=2)"])
    assert [each.bot.mark for each in (plain, one, other)] == [0, -1.5, 2]
    assert (plain.label, one.label) == (label, f"{label}(mark=-1.5, word='a:(b')")


def test_a_house_bot_with_settings_is_apart_from_the_real_one_and_can_be_pickled():
    pickled = pickle.dumps(load_bot("searcher(deals=512)").bot)
    gc.collect()
    assert (pickle.loads(pickled).deals, Searcher.deals) == (512, 128)


@pytest.mark.parametrize(
    ("body", "spec", "told"),
    [
        ("pass", "searcher(deal=1)", "Did you mean 'deals'. It has: challenges, deals"),
        ("_depth = 1", "mine.py(play=1)", "It has none"),
        ("a = 1", "mine.py(a=open('made', 'w'))", "not a Python literal"),
        ("a = 1", "mine.py(a={[]: 1})", "not a Python literal"),
        ("a = 1", "mine.py(2)", "Give each with its name"),
        ("a = 1", "mine.py(a=2", "does not end in settings"),
        ("a = 1", "mine.py(a=2, a=3)", "set twice"),
        ("a = True", "mine.py(a='False')", "is text"),
        ("a = ''", f"mine.py(a='{'x' * 2000}')", "2,000 characters"),
        ("a = 1", "other.py(a=2)", "no file or folder other.py"),
        ("a = 1\ndef __init__(self): self.a = 1", "mine.py(a=2)", "would be lost"),
        ("a = 1\n@classmethod\ndef setup(cls): cls.a = 1", "mine.py(a=2)", "would be lost"),
        (IDLER, "mine:Mine(idle=True)", "Mine.play reads Mine.idle"),
        ("pass", "program(a=2)", "in its bot.toml"),
    ],
    ids=lambda text: text[:24],
)
def test_a_setting_that_cannot_take_effect_is_refused(body, spec, told):
    write_bot(Path("mine.py"), body)
    write_program(Path("program"))
    with pytest.raises(BotLoadError, match=told):
        load_bot(spec)
    assert not Path("made").exists()


def test_a_bot_may_build_on_its_setting_as_it_starts():
    write_bot(Path("mine.py"), "a = 1\ndef __init__(self): self.a = 10 * self.a")
    assert load_bot("mine.py(a=2)").bot().a == 20


def test_an_unloaded_bot_is_freed():
    write_bot(Path("mine.py"), "a = 1", "import helper")
    Path("helper.py").touch()
    bot = weakref.ref(load_bot("mine.py(a=2)").bot)
    unload(bot())
    gc.collect()
    assert bot() is None


def test_the_commands_play_a_bot_with_its_settings():
    write_bot(Path("mine.py"), IDLER)
    words = ["mine.py", "mine.py(idle=True)", "--games", 2, "--jobs", 1, "--save", "games.jsonl"]
    wins = {row["bot"]: row["wins"] for row in as_json("duel", *words)["standings"]}
    assert wins == {"mine": 2, "mine(idle=True)": 0}
    compare = ["replay", "games.jsonl", "--seat", 0, "--bot"]
    assert "differs in 0 " in unoarena(*compare, "mine.py").stdout
    assert "mine(idle=True) would: draw" in unoarena(*compare, "mine.py(idle=True)").stdout


@pytest.mark.parametrize(
    ("bot", "encoding"),
    [
        ("kit/src/sly.py", "utf-16"),
        ("kit", "latin-1"),
        ("kit.zip", "utf-8-sig"),
        ("kit.src.sly:Mine", "utf-8"),
        ("alias", "utf-8"),
    ],
)
def test_an_upload_has_the_settings_in_its_files(bot, encoding):
    header = "# coding: latin-1" * (encoding == "latin-1")
    file = write_bot(Path("kit/src/sly.py"), "mark = 'é'\nword = ''", header)
    file.write_bytes(before := file.read_text().encode(encoding))
    Path("kit/README").touch()
    shutil.make_archive("kit", "zip", "kit")
    shutil.copytree("kit/src", "alias")
    Path("alias/bot.py").write_text("from sly import Mine as Entered")
    with upload_source(f"{bot}(word='語')") as (path, _):
        hosted = load_bot(str(path)).bot
    assert (hosted.mark, hosted.word, file.read_bytes()) == ("é", "語", before)


def test_a_house_bot_is_uploaded_with_its_settings():
    with upload_source("searcher(deals=8, challenges=False)") as (path, name):
        hosted = load_bot(str(path)).bot
    assert (name, hosted.deals, hosted.challenges) == ("searcher", 8, False)
