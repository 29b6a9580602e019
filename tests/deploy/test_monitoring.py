"""A real Prometheus, with the configuration in deploy/, watches a real arena."""

import json
import re
import shutil
import subprocess
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from tests.support.arena import Arena
from tests.support.deploy import DEPLOY, program, promtool
from tests.support.project import PROJECT, doc
from tests.support.services import free_port
from tests.support.waiting import wait_for
from unoarena_server.store.database import Database
from unoarena_server.store.models import Game, Player, Strike

FOLDER = DEPLOY / "prometheus"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/unoarena.json").read_text())

pytestmark = pytest.mark.slow


def get(url):
    with build_opener(ProxyHandler({})).open(url, timeout=30) as reply:
        return reply.read().decode()


class Prometheus:
    def __init__(self, folder, site):
        """The files are those in deploy/, but for the site's port and a quicker pace."""
        shutil.copy(FOLDER / "alerts.yml", folder)
        text = (FOLDER / "prometheus.yml").read_text()
        text = text.replace("http://127.0.0.1:8050", site).replace(": 10s", ": 1s")
        (folder / "prometheus.yml").write_text(text)
        self._address = f"127.0.0.1:{free_port()}"
        options = [f"--web.listen-address={self._address}", "--storage.tsdb.path=data"]
        command = [program("prometheus"), "--config.file=prometheus.yml", *options]
        self.process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    def query(self, expression):
        """Pairs of labels and value. A quantile of nothing is NaN, and counts as no data."""
        try:
            reply = get(f"http://{self._address}/api/v1/query?{urlencode({'query': expression})}")
        except OSError as error:
            if getattr(error, "code", 503) != 503:
                raise
            return []  # It is still starting.
        found = json.loads(reply)["data"]["result"]
        return [(r["metric"], float(r["value"][1])) for r in found if r["value"][1] != "NaN"]

    def value(self, expression):
        return next((value for _, value in self.query(expression)), None)


def series(arena):
    return {
        (url, sample.name, *sorted(sample.labels.items()))
        for url in arena.endpoints["metrics"]
        for family in text_string_to_metric_families(get(url))
        for sample in family.samples
    }


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """An arena that has played while watched: a bot that fails, one absent, a variant file."""
    program("prometheus")
    arena = Arena(tmp_path_factory.mktemp("arena"), "--log-format", "json")
    prometheus = Prometheus(tmp_path_factory.mktemp("prometheus"), arena.endpoints["http"])
    try:
        count = len(arena.endpoints["metrics"])
        wait_for(lambda: prometheus.value("sum(up)") == count, "every process to be scraped")
        idle = series(arena)
        failing = arena.connect(arena.write_bot("def play(self, view): return 1 / 0"))
        absent = arena.absent_bot()
        variants = ["zelda", str(PROJECT / "examples/variants/dorm.toml")]
        entrants = ["random", "greedy", failing.bot, absent.bot]
        done = arena.play(entrants, name="watched", variants=variants, show_up_time="1s")
        yield SimpleNamespace(
            arena=arena, prometheus=prometheus, idle=idle, done=done, absent=absent.bot
        )
    finally:
        prometheus.process.kill()
        prometheus.process.wait()
        arena.close()


def test_promtool_passes_the_configurations_and_a_test_of_each_alert():
    promtool("check", "config", FOLDER / "prometheus.yml", FOLDER / "in-compose.yml")
    promtool("test", "rules", FOLDER / "alerts.test.yml")
    cases = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    tested = {(check["alertname"], bool(check["exp_alerts"])) for check in checks}
    assert tested == {(rule["alert"], fires) for rule in RULES for fires in (True, False)}
    assert all(rule["annotations"]["action"] for rule in RULES)


def test_the_configuration_for_compose_differs_only_in_the_sites_name():
    plain, compose = ((FOLDER / name).read_text() for name in ("prometheus.yml", "in-compose.yml"))
    assert yaml.safe_load(plain.replace("127.0.0.1", "web")) == yaml.safe_load(compose)


def test_prometheus_finds_every_process_by_itself(watched):
    found = [labels for labels, up in watched.prometheus.query("up") if up]
    served = {urlsplit(url).netloc for url in watched.arena.endpoints["metrics"]}
    assert {labels["instance"] for labels in found} == served
    assert {each["role"] for each in found} == {
        "arbiter",
        "worker",
        "scheduler",
        "web",
        "house-bots",
    }


def test_the_counters_equal_what_is_in_sql(watched):
    database = Database(watched.arena.database_url)
    with database.read() as session:
        stored = {
            "games": session.scalar(select(func.count()).select_from(Game)),
            "decisions": watched.done.decisions,
            "strikes": session.scalar(select(func.count(Strike.id))),
            "forfeits": session.scalar(select(func.sum(Player.forfeits))),
            "walkovers": watched.done.walkovers,
        }
    database.engine.dispose()
    assert stored["games"] == 120
    assert all(stored.values())

    def counted():
        return {name: watched.prometheus.value(f"sum(unoarena_{name}_total)") for name in stored}

    ended = watched.done.finished_at.timestamp()
    wait_for(lambda: watched.prometheus.value("min(timestamp(up))") > ended + 2, "a later scrape")
    assert counted() == stored


def test_every_query_of_the_dashboard_returns_data(watched):
    queries = [each["expr"] for panel in DASHBOARD["panels"] for each in panel.get("targets", ())]
    assert len(queries) > 20
    for query in queries:
        expression = query.replace("$__rate_interval", "10m")
        wait_for(lambda e=expression: watched.prometheus.query(e), f"data from {query}", 20)


def test_the_alerts_read_series_that_exist_and_are_quiet(watched):
    for rule in RULES:
        for selector in re.findall(r"\b(?:up|unoarena_\w+)\b(?:\{.*?\})?", rule["expr"]):
            assert watched.prometheus.query(selector), selector
    assert not watched.prometheus.query('ALERTS{alertstate="firing"}')


def test_promtool_passes_every_endpoint(watched):
    for url in watched.arena.endpoints["metrics"]:
        promtool("check", "metrics", text=get(url))


def test_bots_games_and_variants_add_no_series(watched):
    assert series(watched.arena) == watched.idle


def test_the_docs_name_every_metric_and_alert(watched):
    page = doc("guides/monitoring")
    names = {re.sub("_(bucket|count|sum)$", "", name) for _, name, *_ in watched.idle}
    ours = {name for name in names if name.startswith("unoarena_")}
    assert set(re.findall(r"^\| `(unoarena_\w+)`", page, re.MULTILINE)) == ours
    assert set(re.findall(r"^\| `(Arena\w+)`", page, re.MULTILINE)) == {r["alert"] for r in RULES}


def test_every_line_of_the_log_is_json_and_names_its_subject(watched):
    arena = watched.arena
    slow = arena.connect(arena.write_bot("def play(self, view): time.sleep(0.02)"))
    name = arena.create([slow.bot, "random"], games=100_000)
    wait_for(lambda: watched.prometheus.value("sum(unoarena_games_in_flight)"), "games to begin")
    arena.child("arbiter").kill()

    def lines():
        whole, _, _ = arena.log.read_text().rpartition("\n")
        return [json.loads(line) for line in whole.splitlines()]

    def about(words):
        return wait_for(lambda: [line for line in lines() if words in line["message"]], words)[0]

    assert about("Finished after")["tournament"] == "watched"
    assert about("did not show up")["tournament"] == "watched"
    assert about("did not show up")["bot"].startswith(watched.absent)
    assert about("is started again")["role"] == "serve"
    missed = wait_for(lambda: [line for line in lines() if "match" in line], "the worker's word")
    assert missed[0]["tournament"] == name
    assert all({"time", "level", "role", "message"} <= line.keys() for line in lines())
