"""An upload against what an arena has."""

import pytest

from unoarena._core.uploads.needs import DEFAULT_ENVIRONMENT, Needs, needs_of
from unoarena.errors import InvalidInputError
from unoarena.records import Environment, Package, Toolchain

ARENA = Environment(
    python="3.11.2",
    packages=(
        Package(name="numpy", version="2.4.0", modules=("numpy",)),
        Package(name="scikit-learn", version="1.7.1", modules=("sklearn",)),
    ),
    languages=(Toolchain(name="c", tool="gcc", version="12"),),
)
FROZEN = """\
# As pip freeze wrote it on Windows.
--extra-index-url https://wheels.invalid

NumPy==2.4.0 \\
    --hash=sha256:00
Scikit_Learn[alldeps] >= 1.5  # the model
rich==13.0.0
pywin32==306; sys_platform == "win32"
unoarena @ file:///C:/Users/Zoë/unoarena.whl
-e ../uno-arena
"""


def needs(requirements=b"", source=b"", **more):
    return needs_of({"bot.py": source, "requirements.txt": requirements, **more}, ARENA)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_requirements_are_read_as_they_are_really_saved(encoding):
    data = FROZEN.replace("\n", "\r\n").encode(encoding)
    assert needs(data) == Needs("python", frozenset({"scikit-learn"}))


def test_an_import_is_a_need_too_unless_it_is_of_the_bots_own_file():
    source = b"import os, numpy\ndef load():\n    from sklearn.tree import X"
    assert needs(source=source).packages == {"scikit-learn"}
    assert not needs(source=source, **{"sklearn.py": b""}).packages


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("torch\nnumpy\nxgboost>=2", "asks for: torch, xgboost. .* operator can add it"),
        ("scikit-learn==1.2", r"scikit-learn==1\.2 \(it has 1\.7\.1\)"),
        ("-r more.txt\n-r requirements.txt", "asks for: pandas"),
        ("numpy\ngit+https://host.invalid/x.git", "line 2: .* installs nothing"),
        pytest.param("numpy>=" + "1" * 5000, "names no package", id="an endless version"),
        ("x\n" * 40_000, "over the limit"),
    ],
)
def test_what_the_arena_lacks_is_named_with_who_can_add_it(text, told):
    with pytest.raises(InvalidInputError, match=told):
        needs(text.encode(), **{"more.txt": b"pandas"})


def test_a_language_must_be_there_unless_a_worker_has_yet_to_say_what_it_has():
    files = {"bot.toml": b'language = "go"', "bot.go": b""}
    with pytest.raises(InvalidInputError, match=r"has no Go\. It takes python, c\. Its operator"):
        needs_of(files, ARENA)
    assert needs_of(files, ARENA, complete=False).language == "go"
    files = {"bot.py": b"import sklearn", "requirements.txt": b"torch"}
    assert needs_of(files, ARENA, complete=False).packages == {"scikit-learn", "torch"}


@pytest.mark.parametrize("line", [b"from unoarena import Bot, sim", b"  import unoarena.sim"])
def test_a_bot_that_simulates_needs_numba(line):
    with pytest.raises(InvalidInputError, match=r"imports unoarena\.sim.*--sandbox-requirements"):
        needs(source=line)
    assert needs_of({"bot.py": line}, DEFAULT_ENVIRONMENT).packages == {"numba"}
    assert not needs(source=b"from unoarena import Bot\nsim = 1").packages
