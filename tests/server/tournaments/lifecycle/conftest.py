import pytest

from tests.support.office import Office


@pytest.fixture
def office(database):
    made = Office(database)
    made.add("ada/a", "bo/a", "cy/a", "dee/a")
    return made
