"""Celery's own command and Flower, on an arena that uses Redis."""

import base64
import contextlib
import json
import subprocess
import sys
import urllib.error
import urllib.request
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import text

from tests.support.arena import BRISK
from tests.support.cluster import Cluster
from tests.support.services import free_port
from tests.support.waiting import wait_for
from tests.support.watching import assert_unharmed, fetch
from unoarena_server.store.database import Database

pytestmark = pytest.mark.slow

CELERY = [Path(sys.executable).with_name("celery"), "-A", "unoarena_workers.app"]
PAIR = ["random", "greedy"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, redis_server):
    urls = {
        "UNOARENA_DATABASE_URL": postgres.new_database(),
        "UNOARENA_BROKER_URL": redis_server.new_database(),
        # As another project's shell would leave it.
        "CELERY_BROKER_URL": "memory://",
    }
    folder, times = tmp_path_factory.mktemp("celery"), replace(BRISK, retry=0.1)
    with contextlib.closing(Cluster(folder, urls, arbiters=1, workers=1, times=times)) as made:
        yield made


@contextlib.contextmanager
def celery(cluster, *arguments, **variables):
    with (cluster.folder / "celery.log").open("ab") as log:
        environment = cluster.environment | variables
        process = subprocess.Popen([*CELERY, *arguments], env=environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def ask(cluster, *arguments):
    command = [*CELERY, *arguments]
    return subprocess.run(command, env=cluster.environment, capture_output=True, text=True)


def rename_elo(cluster, old, new):
    with Database(cluster.database_url).write() as session:
        session.execute(text(f"ALTER TABLE ratings RENAME COLUMN {old} TO {new}"))


def test_flower_shows_workers_and_tasks_with_their_arguments_and_failures(cluster):
    address = f"http://127.0.0.1:{(port := free_port())}"

    def api(path, password="secret"):
        login = base64.b64encode(f"admin:{password}".encode()).decode()
        request = urllib.request.Request(address + path, None, {"Authorization": f"Basic {login}"})
        with contextlib.suppress(ConnectionError), urllib.request.urlopen(request) as reply:
            return json.load(reply)

    def tasks(state):
        found = api(f"/api/tasks?state={state}").values()
        return {(task["name"], task["args"]): task for task in found}

    def is_listening():
        with contextlib.suppress(urllib.error.URLError):
            return any(api("/api/workers?status=1").values())

    options = ("flower", "--address=127.0.0.1", f"--port={port}")
    with celery(cluster, *options, FLOWER_BASIC_AUTH="admin:secret"):
        wait_for(is_listening, "Flower to hear a worker")
        with pytest.raises(urllib.error.HTTPError, match="401"):
            api("/api/workers", "wrong")
        (worker,) = wait_for(lambda: api("/api/workers?refresh=1"), "the worker's reply").values()
        assert {q["name"] for q in worker["active_queues"]} >= {"upkeep", "play", "ratings"}

        name = cluster.create(PAIR)
        assert_unharmed(cluster.admin, name, 20)
        steps = [f"unoarena.{step}_tournament" for step in ("start", "advance", "rate")]
        wait_for(lambda: {(step, "(1,)") for step in steps} <= tasks("SUCCESS").keys(), "its tasks")
        played = wait_for(lambda: tasks("SUCCESS").get(("unoarena.play_matches", "([1],)")))
        assert f"20 games of {name}" in played["result"]

        # Only seeding by rating reads this column.
        rename_elo(cluster, "elo", "gone")
        try:
            cluster.create(PAIR)
            failed = wait_for(lambda: tasks("FAILURE").get((steps[0], "(2,)")), "a failure")
        finally:
            rename_elo(cluster, "gone", "elo")
        assert "ratings.elo" in failed["exception"]
        assert failed["retries"] == 4


def test_a_queue_that_nobody_takes_is_named_and_a_worker_for_it_can_be_added(cluster):
    (scheduler,), (worker,) = cluster.of("scheduler"), cluster.of("worker")

    def play_workers():
        page = fetch(f"http://{scheduler.metrics}/metrics")[1]
        return page.split('unoarena_queue_workers{queue="play"} ')[1].split()[0]

    assert ask(cluster, "control", "--timeout=5", "cancel_consumer", "play").returncode == 0
    wait_for(lambda: play_workers() == "0.0", "the worker to leave the queue")
    name = cluster.create(PAIR)
    wait_for(lambda: "the play queue" in cluster.admin.get_tournament(name).waiting_for, "a reason")
    with celery(cluster, "worker", "-Q", "play", "--concurrency=3", "-n", "extra") as plain:
        assert_unharmed(cluster.admin, name, 20)
        stats = json.loads(ask(cluster, "inspect", "--timeout=5", "--json", "stats").stdout)
        assert stats["celery@extra"]["pool"]["max-concurrency"] == 3
        assert stats["celery@extra"]["total"] == {"unoarena.play_matches": 1}
    assert plain.returncode == 0
    assert worker.process.poll() is None


def test_a_worker_for_an_unknown_queue_is_refused(cluster):
    refused = ask(cluster, "worker", "--queues=plays")
    assert (refused.returncode, "Did you mean 'play'" in refused.stderr) == (1, True), refused
    assert "Traceback" not in refused.stderr
