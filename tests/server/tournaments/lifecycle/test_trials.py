"""A failed upload can be tried again."""

import pytest

from tests.support.office import HOUR, TEACHER, Office
from unoarena.errors import LimitError
from unoarena_server.accounts import users
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.tournaments.lifecycle import trials

pytestmark = pytest.mark.both_databases


@pytest.fixture
def office(database):
    return Office(database)


def retry(office, caller=TEACHER):
    with office.database.write() as session:
        bot = registry.find(session, "ada/a")
        return trials.retry(session, caller, bot, registry.find_version(session, bot, 1))


def test_a_version_that_passes_at_last_still_meets_its_deadline(office):
    office.upload("ada/a", passes=False, at=office.now - 2 * HOUR)
    assert (retry(office), retry(office)) == (True, False)
    office.end_trial("ada/a", passes=False)
    assert retry(office)
    office.end_trial("ada/a")
    assert not retry(office)
    office.start(office.create(["ada/a", "random"], entry_deadline=(office.now - HOUR).isoformat()))
    assert "ada/a@1" in office.entered("cup")


def test_it_does_not_displace_a_later_upload(office):
    office.upload("ada/a", passes=False, at=office.now - 2 * HOUR)
    office.upload("ada/a", at=office.now - HOUR)
    retry(office)
    office.end_trial("ada/a")
    office.start(office.create(["ada/a", "random"]))
    assert "ada/a@2" in office.entered("cup")


def test_an_authors_own_retries_count_as_uploads_and_an_organisers_do_not(office):
    office.upload("ada/a", passes=False)
    with office.database.write() as session:
        account = users.lookup(session, "ada")
        account.max_uploads, ada = 2, Caller(0, account.id, "ada", "author")
    for caller in (TEACHER, ada):
        assert retry(office, caller)
        office.end_trial("ada/a", passes=False)
    with pytest.raises(LimitError, match="quota of 2"):
        retry(office, ada)
    assert retry(office)
