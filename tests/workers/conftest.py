from contextlib import closing

import pytest

from tests.support.desk import Desk
from tests.support.office import Office


@pytest.fixture
def office(database):
    return Office(database)


@pytest.fixture
def desk(database, tmp_path, monkeypatch):
    with closing(Desk(database, tmp_path, monkeypatch)) as made:
        yield made
