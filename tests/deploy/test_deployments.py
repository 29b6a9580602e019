"""The Compose file, the Dockerfile and the systemd units.

No container and no service is started. Their commands are, on loopback.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import redis
import yaml

from tests.support.arena import toml
from tests.support.command import COMMAND
from tests.support.deploy import DEPLOY, program
from tests.support.project import doc
from tests.support.services import free_port
from tests.support.waiting import wait_for
from tests.support.watching import fetch
from unoarena_server.commands.serve import serve
from unoarena_server.runtime.launch import ROLES

FILLED_IN = {
    "UNOARENA_PUBLIC_HOST": "localhost",
    "POSTGRES_PASSWORD": "first",
    "REDIS_PASSWORD": "second",
    "GRAFANA_PASSWORD": "third",
    "FLOWER_PASSWORD": "fourth",
}
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
IMAGE_VARIABLES = dict(re.findall(r"^ENV (UNOARENA_\w+)=(.*)", DOCKERFILE, re.MULTILINE))
UNITS = DEPLOY / "systemd"
INSTALLED = "/opt/unoarena/bin/unoarena"
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

pytestmark = pytest.mark.slow


def compose_config(variables):
    command = [program("docker-compose"), "--env-file", "env.example", "config"]
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=DEPLOY, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(FILLED_IN)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


@pytest.fixture
def spawn(tmp_path):
    """Starts a command with no variables but those given."""
    started = []

    def start(command, variables):
        log = tmp_path / f"{len(started)}.log"
        with log.open("w") as file:
            environment = {"PATH": PATH, **variables}
            process = subprocess.Popen(
                command, env=environment, cwd=tmp_path, stdout=file, stderr=file
            )
        process.log = log
        started.append(process)
        return process

    yield start
    for process in reversed(started):
        process.terminate()
        process.wait(60)


def run(command, variables):
    return subprocess.run(command, env={"PATH": PATH, **variables}, capture_output=True, text=True)


def wait_until(process, condition):
    wait_for(lambda: condition() or process.poll() is not None, f"{process.args} to be ready")
    assert process.poll() is None, process.log.read_text()


def plays_a_tournament(folder, data_dir):
    file = folder / "first.toml"
    fields = {"variants": ["zelda"], "entrants": ["random", "greedy"], "games": 20}
    file.write_text(toml({"name": "first", **fields}))
    admin = {"UNOARENA_DATA_DIR": data_dir, "UNOARENA_CONFIG_DIR": folder}
    done = run(["unoarena", "tournament", "create", file, "--wait", "--json"], admin)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["games"] == 20


@pytest.mark.parametrize("missing", FILLED_IN)
def test_compose_has_no_default_for_a_password_or_the_host(missing):
    done = compose_config({name: value for name, value in FILLED_IN.items() if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_every_service_has_a_health_check_and_the_files_that_it_mounts(services):
    assert set(services) == {*ROLES, "postgres", "redis", "prometheus", "grafana", "flower"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    text = (DEPLOY / "compose.yaml").read_text()
    mounts = re.findall(r"\./([\w/]+):(/[\w/]+):ro", text)
    assert len(mounts) == 3
    for inside in re.findall(r"/etc/[\w/-]+\.(?:yml|json)", text):
        outside, at = next(mount for mount in mounts if inside.startswith(mount[1]))
        assert (DEPLOY / inside.replace(at, outside)).is_file()


def test_the_worker_alone_has_the_options_that_the_sandbox_needs(services):
    needed = set(re.findall(r"--security-opt (\S+)", doc("design/sandbox")))
    assert needed
    for role in ROLES:
        loosened = needed & set(services[role]["security_opt"])
        assert loosened == (needed if role == "worker" else set())


def test_the_image_is_not_root_and_agrees_with_the_project(services):
    assert re.findall("^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001:10001"]
    check = json.loads(re.search("^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    assert all(services[role]["healthcheck"]["test"] == ["CMD", *check] for role in ROLES)


def test_every_variable_in_the_files_and_every_flag_in_the_docs_is_one_of_serves():
    known = {option.envvar for option in serve.params} | {"UNOARENA_COMPILE"}
    for file in [DEPLOY / "compose.yaml", DEPLOY / "Dockerfile", *UNITS.iterdir()]:
        assert set(re.findall(r"UNOARENA_\w+", file.read_text())) <= known, file
    page = doc("guides/operating")
    documented = set(re.findall(r"^\| `(--[\w-]+)", page, re.MULTILINE))
    assert documented == {option.opts[0] for option in serve.params}


def test_the_commands_and_health_checks_of_the_compose_file_make_an_arena(
    services, postgres, spawn, tmp_path
):
    port = free_port()
    broker = spawn([*services["redis"]["command"], "--bind", "127.0.0.1", "--port", str(port)], {})
    wait_until(broker, lambda: "Ready to accept" in broker.log.read_text())
    with redis.Redis("127.0.0.1", port, password=FILLED_IN["REDIS_PASSWORD"]) as client:
        assert client.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}
    database = postgres.new_database().partition("@")[2]

    def on_loopback(role):
        given = IMAGE_VARIABLES | services[role]["environment"]
        swaps = {
            "UNOARENA_DATABASE_URL": ("postgres:5432/arena", database),
            "UNOARENA_BROKER_URL": ("redis:6379", f"127.0.0.1:{port}"),
            "UNOARENA_GRPC": ("0.0.0.0:50051", "127.0.0.1:0"),
            "UNOARENA_HTTP": ("0.0.0.0:8050", "127.0.0.1:0"),
            "UNOARENA_METRICS": ("0.0.0.0:9400", f"127.0.0.1:{free_port()}"),
            "FLOWER_ADDRESS": ("0.0.0.0", "127.0.0.1"),
            "FLOWER_PORT": ("5555", str(free_port())),
            "UNOARENA_ADVERTISE": ("arbiter", "127.0.0.1"),
            "UNOARENA_DATA_DIR": ("/data", str(tmp_path / role)),
        }
        for name in swaps.keys() & given.keys():
            assert swaps[name][0] in str(given[name])
            given[name] = str(given[name]).replace(*swaps[name])
        return given

    def healthy(role):
        return run(services[role]["healthcheck"]["test"][1:], variables[role]).returncode == 0

    variables = {role: on_loopback(role) for role in (*ROLES, "flower")}
    assert not healthy("arbiter")
    # All at once on an empty database, as Compose starts them.
    roles = {role: spawn(services[role]["command"], variables[role]) for role in ROLES}
    for role, process in roles.items():
        wait_until(process, (tmp_path / role / "endpoints.json").exists)
        wait_until(process, lambda role=role: healthy(role))
    flower = spawn(services["flower"]["command"], variables["flower"])
    plays_a_tournament(tmp_path, tmp_path / "arbiter")
    wait_until(flower, lambda: healthy("flower"))
    assert fetch(f"http://127.0.0.1:{variables['flower']['FLOWER_PORT']}/tasks")[0] == 401

    postgres.stop()
    try:
        wait_for(lambda: not any(map(healthy, ROLES)), "every health check to fail")
    finally:
        postgres.start()
    wait_for(lambda: all(map(healthy, ROLES)), "every health check to pass again")

    for process in roles.values():
        process.terminate()
    for role, process in roles.items():
        assert process.wait(60) in (0, -15), process.log.read_text()
        assert all(json.loads(line)["role"] for line in process.log.read_text().splitlines())
        assert services[role]["stop_grace_period"] == "20s"


def test_systemd_finds_nothing_to_say_about_the_units(tmp_path):
    for unit in UNITS.glob("unoarena*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace(INSTALLED, COMMAND))
    names = [unit.name.replace("@", "@worker") for unit in tmp_path.iterdir()]
    command = [program("systemd-analyze", "systemd"), "verify", *(f"./{name}" for name in names)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "unoarena" not in done.stdout + done.stderr


class Unit:
    """A unit's commands and variables, with its folders moved under `folder`."""

    def __init__(self, name, folder, instance=""):
        text = (UNITS / name).read_text().replace(INSTALLED, COMMAND).replace("%i", instance)
        self._text = text.replace("/var/lib", str(folder)).replace("$$", "$")
        self.variables = dict(each.split("=") for each in self._values("Environment"))
        for name in self._values("StateDirectory")[0].split():
            (folder / name).mkdir(exist_ok=True)
        self.data_dir = Path(self.variables["UNOARENA_DATA_DIR"])

    def _values(self, key):
        return re.findall(f"^{key}=(.*)", self._text, re.MULTILINE)

    def command(self, key="ExecStart"):
        return shlex.split(self._values(key)[0])


ANY_PORTS = {f"UNOARENA_{name}": "127.0.0.1:0" for name in ("GRPC", "HTTP", "METRICS")}


def test_every_role_may_open_many_files(services):
    limits = [services[role]["ulimits"]["nofile"]["hard"] for role in ROLES]
    for unit in ("unoarena.service", "unoarena@.service"):
        limits.append(int(re.search(r"LimitNOFILE=(\d+)", (UNITS / unit).read_text())[1]))
    assert set(limits) == {65536}


def test_the_commands_of_the_main_unit_and_its_backup_work(spawn, tmp_path):
    main, backup = (Unit(f"{name}.service", tmp_path) for name in ("unoarena", "unoarena-backup"))
    process = spawn(main.command(), main.variables | ANY_PORTS)
    wait_until(process, (main.data_dir / "endpoints.json").exists)
    plays_a_tournament(tmp_path, main.data_dir)
    old = tmp_path / "unoarena-backups/arena-old.db"
    old.touch()
    os.utime(old, (0, 0))
    for key in ("ExecStart", "ExecStartPost"):
        assert run(backup.command(key), backup.variables).returncode == 0
    (kept,) = old.parent.iterdir()
    assert (
        "games: 20" in run(["unoarena", "db", "restore", kept, "--data-dir", tmp_path], {}).stdout
    )
    process.terminate()
    assert process.wait(60) == 0


def test_the_unit_for_one_role_needs_both_urls(postgres, redis_server, spawn, tmp_path):
    unit = Unit("unoarena@.service", tmp_path, "scheduler")
    variables = unit.variables | {"UNOARENA_DATABASE_URL": postgres.new_database()}
    assert "UNOARENA_BROKER_URL" in run(unit.command("ExecStartPre"), variables).stderr
    variables["UNOARENA_BROKER_URL"] = redis_server.new_database()
    assert run(unit.command("ExecStartPre"), variables).returncode == 0
    wait_until(spawn(unit.command(), variables), (unit.data_dir / "endpoints.json").exists)
