"""Roles that share PostgreSQL and Redis, and nothing else."""

import contextlib
import time
from functools import partial

import psutil
import pytest
import redis

from tests.support.cluster import Cluster
from tests.support.services import Postgres, Redis, missing_services
from tests.support.waiting import wait_for
from tests.support.watching import Brake, assert_unharmed, fetch, metric, wait_for_games
from unoarena import Client
from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena.v1 import play_pb2, play_pb2_grpc
from unoarena_workers.sandbox import probe

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(missing_services()), reason=str(missing_services())),
]


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    """Its services are its own, since tests stop them. Each test leaves it as it found it."""
    with contextlib.closing(Postgres()) as database, contextlib.closing(Redis()) as broker:
        urls = {
            "UNOARENA_DATABASE_URL": database.new_database(),
            "UNOARENA_BROKER_URL": broker.new_database(),
        }
        folder = tmp_path_factory.mktemp("cluster")
        with contextlib.closing(Cluster(folder, urls, arbiters=2, workers=2, web=True)) as made:
            made.postgres, made.redis = database, broker
            yield made
    for log in folder.glob("*.log"):
        assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def cluster(shared_cluster):
    yield shared_cluster
    shared_cluster.stop_bots()
    for member in shared_cluster.members:
        if member.process.poll() is not None:
            member.start()
    for member in shared_cluster.members:
        member.wait_until_ready()
    for tournament in shared_cluster.admin.list_tournaments():
        if not tournament.over:
            shared_cluster.admin.cancel_tournament(tournament.name)


def braked(cluster, count):
    brake = Brake(cluster)
    return [cluster.connect(brake.bot).bot for _ in range(count)], brake


def welcome(cluster, arbiter):
    login = Login(Address.parse(arbiter.address), cluster.author().token)
    hello = play_pb2.PlayRequest(hello=play_pb2.Hello(bot="bot", fingerprint="1"))
    with login.address.channel() as channel:
        call = play_pb2_grpc.PlayServiceStub(channel).Play(iter([hello]), metadata=login.metadata)
        return next(call).welcome


def playing(arbiter):
    return metric(arbiter.metrics, "unoarena_games_in_flight")


def test_an_upload_reaches_a_worker_with_no_folder_in_common(cluster):
    if problem := probe():
        pytest.skip(problem)
    entrants = [cluster.upload(), cluster.connect().bot, "greedy"]
    assert_unharmed(cluster.admin, cluster.create(entrants), 60)
    for worker in cluster.of("worker"):
        assert [file.name for file in worker.data_dir.iterdir()] == ["endpoints.json"]


def test_a_tournament_spreads_over_the_arbiters_and_starves_no_other(cluster):
    # They all dial the first arbiter, so any game at the second follows a redirect.
    bots, brake = braked(cluster, 4)
    long = cluster.create(bots, games=250)
    wait_for(lambda: all(map(playing, cluster.of("arbiter"))), "games at both arbiters")
    # These bots are now busy at different arbiters, and a table of all four needs them at one.
    assert_unharmed(cluster.admin, cluster.create(bots, seats=4, games=4), 4)
    assert cluster.admin.get_tournament(long).state == "running"
    brake.release()
    assert_unharmed(cluster.admin, long, 1500)


def test_bots_whose_arbiter_is_gone_for_good_find_another(cluster):
    gone, other = cluster.of("arbiter")
    # They know only the first one's address, and the other starts after they have connected.
    other.stop()
    bots, brake = braked(cluster, 2)
    name = cluster.create(bots, games=800)
    wait_for_games(cluster.admin, name)
    other.start()
    other.wait_until_ready()
    wait_for(lambda: other.address in welcome(cluster, gone).arbiters, "word to get round")
    # The bots have read the news once they have answered what was sent after it.
    timed = partial(metric, gone.metrics, "unoarena_decision_latency_seconds_count")
    enough = timed() + 500
    wait_for(lambda: timed() > enough, "the bots to read on")
    gone.kill()
    brake.release()
    with Client(other.address, cluster.admin_token) as client:
        assert_unharmed(client, name, 800)


def test_restarting_every_role_in_turn_costs_no_strike(cluster):
    bots, brake = braked(cluster, 2)
    name = cluster.create([*bots, "random"], games=600)
    before = {member: len(member.log.read_text()) for member in cluster.members}
    for member in cluster.members:
        wait_for_games(cluster.admin, name)
        assert member.stop() == 0, member.log.read_text()
        member.start()
        member.wait_until_ready()
    brake.release()
    assert_unharmed(cluster.admin, name, 1800)
    for member, start in before.items():
        assert "leases ran out" not in member.log.read_text()[start:]


def test_an_unreachable_database_pauses_work_and_says_so(cluster):
    bots, brake = braked(cluster, 1)
    name = cluster.create([*bots, "random"], games=800)
    wait_for_games(cluster.admin, name)
    health = [f"http://{member.metrics}/readyz" for member in cluster.members]
    cluster.postgres.stop()
    try:
        wait_for(lambda: all("work is paused" in fetch(url)[1] for url in health), "the news")
        wait_for(lambda: not any(map(playing, cluster.of("arbiter"))), "play to stop")
        assert "The database cannot be used" in cluster.run("bot", "list", ok=False).stderr
        # Past the time after which leases run out and processes count as dead.
        time.sleep(cluster.times.lease)
    finally:
        cluster.postgres.start()
    brake.release()
    assert_unharmed(cluster.admin, name, 800)
    wait_for(lambda: {fetch(url)[0] for url in health} == {200}, "every role to be ready")
    for member in cluster.members:
        assert member.process.poll() is None
        wait_for(lambda member=member: "work goes on" in member.log.read_text(), "the all-clear")


def test_work_starts_again_once_redis_is_back_empty(cluster):
    (scheduler,) = cluster.of("scheduler")
    cluster.redis.stop()
    try:
        name = cluster.create(["random", "greedy"])
        wait_for(lambda: "The broker cannot be reached" in scheduler.log.read_text(), "the news")
    finally:
        cluster.redis.start()
    assert_unharmed(cluster.admin, name, 20)


def test_tasks_do_not_pile_up_for_frozen_workers(cluster):
    workers = [psutil.Process(member.process.pid) for member in cluster.of("worker")]
    for worker in workers:
        worker.suspend()
    try:
        name = cluster.create(["random", "greedy"])
        with redis.Redis.from_url(cluster.environment["UNOARENA_BROKER_URL"]) as broker:
            wait_for(lambda: broker.llen("upkeep"), "a task")
            time.sleep(7)
            assert 0 < broker.llen("upkeep") <= 2
    finally:
        for worker in workers:
            worker.resume()
    assert_unharmed(cluster.admin, name, 20)
