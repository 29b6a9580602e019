import pytest
from sqlalchemy import select

from tests.support.office import Office
from unoarena._core.uploads.archive import zipped
from unoarena._core.uploads.sdk_imports import imports_from_the_sdk
from unoarena_server.bots import uploads
from unoarena_server.store.models import Upload, Version

IMPORT = b"from unoarena.bots import Tactician\n"


def imports_house_bots(contents):
    return imports_from_the_sdk(contents, "bots")


@pytest.mark.parametrize(
    "source",
    [
        IMPORT,
        IMPORT.decode().encode("utf-16"),
        b"import os, unoarena.bots as house",
        b"from unoarena.bots._tactician import *",
        b"from unoarena import Bot, bots",
        b"from unoarena import (\r\n    Bot,\r\n    bots as b,\r\n)",
        b"def f():\n    return importlib.import_module('unoarena.bots')",
        b"import unoarena\nclass Mine(unoarena.bots.Tactician): pass",
    ],
)
def test_each_way_of_importing_them_is_found(source):
    assert imports_house_bots({"bot.py": b"", "helper.py": source})


@pytest.mark.parametrize(
    "source",
    [
        b"from unoarena import Bot\nbots = 3",
        b"from unoarena import Bot  # not the house bots",
        b"# " + IMPORT,
        b'"""I learnt from unoarena.bots, and import nothing of it."""',
    ],
)
def test_a_mention_is_no_import(source):
    assert not imports_house_bots({"bot.py": source})


def test_tests_may_import_them_unless_the_bot_imports_the_tests():
    tests = {"test_bot.py": IMPORT, "tests/more.py": IMPORT}
    assert not imports_house_bots({"bot.py": b"import os", **tests})
    assert imports_house_bots({"bot.py": b"from test_bot import Tactician", **tests})
    assert imports_house_bots({"test_only.py": IMPORT})


def test_uploads_of_an_earlier_release_are_looked_at(database):
    office = Office(database)
    office.add("ada/a", "bo/a", hosted=True)
    with database.write() as session:
        for name, source in (("ada/a", IMPORT), ("bo/a", b"pass")):
            session.add(
                Upload(version_id=office.versions(name)[0], archive=zipped({"bot.py": source}))
            )
    uploads.look_for_house_imports(database)
    with database.read() as session:
        found = select(Version.imports_house_bots).where(Version.hosted).order_by(Version.id)
        assert session.scalars(found).all() == [True, False]
