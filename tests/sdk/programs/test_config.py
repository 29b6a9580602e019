import pytest

from unoarena._core.programs.config import ProgramConfig
from unoarena._core.uploads.layout import find_in_upload
from unoarena.errors import BotLoadError


def read(text, *files, name="bot.toml", **contents):
    data = text if isinstance(text, bytes) else text.encode()
    return find_in_upload({name: data, **dict.fromkeys(files, b""), **contents}).program


@pytest.mark.parametrize(
    "text",
    [
        'language = "cpp"'.encode("utf-16"),
        '\ufeff\r\n# mine\r\nLanguage = " C++ "\r\n',
        "language = “cpp”",
    ],
)
def test_it_is_read_however_it_was_saved(text):
    assert read(text, "bot.cpp", name="Bot.TOML") == read('language = "cpp"', "bot.cpp")


def test_the_default_build_takes_every_source_but_tests_and_strays():
    files = ["main.c", "deck.c", "src/ai/search.c", "test_deck.c", "old/main.c", "notes.txt"]
    sources = [word for word in read('language = "c"', *files).build if word.endswith(".c")]
    assert sources == ["deck.c", "main.c", "src/ai/search.c"]


def test_javas_main_class_is_found_in_its_package():
    main = b"package edu.uno;\nclass Player { public static void main(String[] a) {} }"
    files = {"src/edu/uno/Player.java": main, "src/edu/uno/Bot.java": b"package edu.uno;"}
    assert read('language = "java"', **files).run[-1] == "edu.uno.Player"


def test_own_commands_replace_the_defaults_and_need_no_language():
    config = read('language = "c"\nbuild = "cc -o bot *.c"', "b.c", "a.c", "old/c.c")
    assert config.build == ("cc", "-o", "bot", "a.c", "b.c")
    assert config.run == read('language = "c"', "a.c").run
    own = read('run = ["perl", "bot.pl"]\ninclude = "Unseen"', "bot.pl")
    assert own == ProgramConfig("", (), ("perl", "bot.pl"), ("unseen",))
    made = read('language = "c"\nbuild = ["make -C code"]', "code/a.c")
    assert (made.build, made.run) == (("make", "-C", "code"), config.run)


CLASS = b"from unoarena import Bot\nclass Mine(Bot): ..."


@pytest.mark.parametrize(
    "text",
    [
        *('language = "python"', 'language = "en"\nruns = 3', "depth = ["),
        *('run = "sweep-12"', 'run = "./logs"\ndepth = 3', 'run = "python bot.py"'),
        pytest.param("run = 1\n" + "#" * 5000, id="long"),
    ],
)
def test_a_python_bots_own_file_of_that_name_is_left_alone(text):
    assert read(text, **{"bot.py": CLASS}) is None


@pytest.mark.parametrize("run", ["./bot", "perl bot.pl", "python3 main.py"])
def test_a_program_may_have_a_python_bot_beside_it(run):
    files = {"old.py": CLASS, "main.py": b"for line in sys.stdin: ..."}
    assert read(f'run = "{run}"', "bot.pl", **files).run == tuple(run.split())


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", 'a line such as language = "cpp"'),
        ("language = cpp", 'not valid TOML.*language = "cpp"'),
        ('langauge = "c"', "Did you mean 'language'"),
        ('language = "jva"', "Did you mean 'java'"),
        ('language = "go"', r"no \.go file"),
        ('language = "c"\nrun = 3', "a list of words"),
        ('language = "c"\nbuild = "make && strip bot"', "no shell"),
        ('language = "c"\ninclude = ["hands"]', "Unknown field"),
        pytest.param("#" * 5000, "over the limit", id="long"),
        pytest.param("language" + ".a" * 1500 + " = 1", "a line such as", id="deep"),
        pytest.param('language = "c"\ninclude = 0x' + "f" * 4000, "Unknown field", id="huge"),
    ],
)
def test_a_mistake_is_named(text, told):
    with pytest.raises(BotLoadError, match=rf"^bot\.toml: .*{told}"):
        read(text, "bot.c")
