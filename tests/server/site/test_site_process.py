"""The site's process: its checks, the Join page's settings, and what it keeps to itself."""

import io
import zipfile
from datetime import timedelta

import psutil
import pytest
from sqlalchemy import select, update

from tests.support.heartbeats import beating
from tests.support.services import Postgres, missing_services
from tests.support.site import LoneSite
from tests.support.waiting import wait_for
from unoarena_benchmarks.history import fill
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Process, Tournament
from unoarena_server.store.reasons import Stop, StopReason, Wait, WaitReason


def add_process(session, role, metrics, **fields):
    session.add(Process(id=metrics, role=role, host="here", pid=1, metrics=metrics, **fields))


@pytest.mark.both_databases
def test_prometheus_is_told_of_dead_processes_but_not_of_stopped_ones(start_site, database):
    site = start_site()
    with database.write() as session:
        add_process(session, "worker", "dead.invalid:1", seen_at=utc_now() - timedelta(minutes=5))
        add_process(session, "arbiter", "stopped.invalid:1", stopping=True)
        own = session.scalar(select(Process.metrics).filter_by(role="web"))
    assert site.get("/prometheus/targets").json() == [
        {"targets": [own], "labels": {"role": "web"}},
        {"targets": ["dead.invalid:1"], "labels": {"role": "worker"}},
    ]


@pytest.mark.both_databases
def test_it_stays_small_logs_nothing_routine_and_signs_off(start_site, database):
    site = start_site()
    before = site.log.read_text()
    site.crawl("/")
    site.get("/nowhere", 404)
    loaded = " ".join(each.path for each in psutil.Process(site.process.pid).memory_maps())
    assert "numpy" not in loaded
    assert site.stop() == 0
    assert site.log.read_text() == before
    with database.read() as session:
        assert session.scalars(select(Process.stopping)).all() == [True]


@pytest.mark.slow
@pytest.mark.skipif(bool(missing_services()), reason="It needs PostgreSQL.")
def test_without_its_database_it_says_so_and_then_recovers(tmp_path, request):
    postgres = Postgres()
    request.addfinalizer(postgres.close)
    site = LoneSite(tmp_path, postgres.new_database())
    request.addfinalizer(site.stop)
    site.get("/readyz")
    postgres.stop()
    wait_for(lambda: site.get("/readyz", None).status == 503, "it to notice")
    assert "database cannot be used" in site.get("/readyz", 503).text
    site.get("/healthz")
    site.get("/prometheus/targets", 503)
    answer = site.get("/", 503)
    assert "Its database cannot be reached" in answer.text
    assert "127.0.0.1" not in answer.source
    postgres.start()
    wait_for(lambda: site.get("/readyz", None).status == 200, "it to recover")
    site.get("/")


@pytest.mark.both_databases
def test_the_operators_troubles_and_trials_stay_off_the_site(open_site, database):
    fill(database, 3, 200)
    with database.write() as session:
        for name, changes in {
            "league": {
                "state": "running",
                "wait": Wait(WaitReason.SANDBOX, detail="See /srv/private."),
            },
            "cup": {
                "state": "cancelled",
                "stop": Stop(StopReason.COULD_NOT_START, detail="No group private."),
            },
            "week-1": {"kind": "trial"},
        }.items():
            session.execute(update(Tournament).filter_by(name=f"past-{name}").values(changes))
    site = open_site()
    with beating(database, "arbiter", "worker", "scheduler"):
        assert "no worker can run uploads." in site.get("/tournaments/past-league").text
    assert "It could not start." in site.get("/tournaments/past-cup").text
    site.get("/tournaments/past-week-1", 404)
    for path in ("/", "/tournaments", "/tournaments/past-league", "/tournaments/past-cup"):
        assert "private" not in site.get(path).source
        assert "week-1" not in site.get(path).source


@pytest.mark.both_databases
def test_a_run_of_a_series_has_its_pages(open_site, database):
    fill(database, 3, 78)
    with database.write() as session:
        series, run = session.scalars(select(Tournament).order_by(Tournament.id))
        series.name, series.kind, series.runs = "friday", "series", 1
        run.name, run.series_id = "friday/1", series.id
    site = open_site()
    assert "/tournaments/friday/1" in site.get("/tournaments/friday").links
    assert "/tournaments/friday/1/bracket" in site.crawl("/tournaments/friday/1", each_kind=1)
    assert site.get("/tournaments/friday/standings.json").json()


def test_join_serves_the_operators_wheel_and_the_contract(start_site, tmp_path):
    wheel = tmp_path / "unoarena-1.0+lab-py3-none-any.whl"
    wheel.write_bytes(b"PK a wheel")
    site = start_site("--sdk-source", wheel)
    answer = site.get("/join")
    address = next(link for link in answer.links if link.endswith(".whl"))
    assert f'pip install "{site.url}{address}"' in answer.text
    assert str(tmp_path) not in answer.source
    assert site.get(address).body == b"PK a wheel"
    contract = zipfile.ZipFile(io.BytesIO(site.get("/join/unoarena-proto.zip").body))
    play = site.get("/join/unoarena/v1/play.proto").body
    assert b"service " in play
    assert contract.read("unoarena/v1/play.proto") == play


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("git+https://ada:private@example.org/uno@v1", '"git+https://example.org/uno@v1"'),
        ("/srv/private/gone.whl", "/join/sdk/unoarena-"),
        ("", "/join/sdk/unoarena-"),
    ],
)
def test_join_offers_only_what_another_machine_can_install(open_site, source, words):
    answer = open_site(sdk_source=source).get("/join")
    assert words in answer.text
    assert "private" not in answer.source
    assert "pip install unoarena" not in answer.text
