"""Which broker is used, and whether it is who it says it is."""

from contextlib import closing
from itertools import count

import pytest

from tests.support.certificates import Authority
from tests.support.services import Redis, missing_services
from unoarena.errors import InvalidInputError
from unoarena_server.runtime.settings import Queue, parse_queues
from unoarena_workers.broker import Broker, BrokerError, make_app


@pytest.mark.parametrize("variable", ["CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL"])
def test_another_projects_variables_do_not_choose_the_broker(monkeypatch, variable):
    monkeypatch.setenv(variable, "redis://other.invalid/3")
    app = make_app("redis://ours.invalid/0")
    assert app.connection_for_write().hostname == "ours.invalid"


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("sentinel://one.invalid:26379", "Sentinel is not supported"),
        ("rediss://one.invalid?ssl_cert_reqs=yes", "must be required or none"),
        ("amqp://one.invalid", "should read redis://"),
    ],
)
def test_a_url_that_cannot_work_is_refused(url, words):
    with pytest.raises(InvalidInputError, match=words):
        make_app(url)


def test_queues_are_read_as_people_write_them():
    assert parse_queues("Ratings, play,") == [Queue.PLAY, Queue.RATINGS]
    assert parse_queues("") == list(Queue)
    with pytest.raises(InvalidInputError, match="Did you mean 'ratings'"):
        parse_queues("rating")


@pytest.mark.slow
@pytest.mark.skipif(bool(missing_services()), reason=str(missing_services()))
def test_rediss_checks_the_certificate_and_its_name(tmp_path):
    # kombu keeps connections by their address, so each URL names another database.
    databases = count()

    def backlog(host, options=""):
        url = f"rediss://{host}:{redis.port}/{next(databases)}{options}"
        return Broker(make_app(url)).backlog(Queue.PLAY)

    authority = Authority(tmp_path)
    trusting = f"?ssl_ca_certs={authority.root}"
    with closing(Redis(authority=authority)) as redis:
        assert backlog("127.0.0.1", trusting) == backlog("127.0.0.1", "?ssl_cert_reqs=none") == 0
        for wrong in (["127.0.0.1"], ["localhost", trusting]):
            with pytest.raises(BrokerError, match=r"certificate verify failed.*ssl_ca_certs=FILE"):
                backlog(*wrong)
