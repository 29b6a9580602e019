"""A role that cannot start says why."""

import os
import subprocess
import sys
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.arena import BRISK
from tests.support.command import run_installed
from tests.support.sandboxes import needs_sandbox
from tests.support.services import free_port

pytestmark = pytest.mark.slow


def environment(folder):
    clean = {name: value for name, value in os.environ.items() if "UNOARENA_" not in name}
    ports = {f"UNOARENA_{name}": "127.0.0.1:0" for name in ("GRPC", "HTTP")}
    return clean | ports | {"UNOARENA_DATA_DIR": str(folder / "data")}


def last_words(folder, *options, **variables):
    done = run_installed(["serve", *options], environment(folder) | variables, folder)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr.splitlines()[-1]


def test_house_bots_that_cannot_reach_their_arbiter(tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    said = last_words(tmp_path, "--advertise", nowhere)
    assert f"Cannot reach the arena at {nowhere}" in said
    assert "--advertise" in said


def test_a_worker_that_waits_in_vain_for_its_broker(tmp_path):
    nowhere = f"redis://:secret@127.0.0.1:{free_port()}/0"
    times = replace(BRISK, role_start=15).to_environment()
    said = last_words(tmp_path, UNOARENA_BROKER_URL=nowhere, **times)
    assert "The worker process did not start within 15 s" in said
    assert "Cannot connect to redis://" in said
    assert "secret" not in said


def test_a_role_that_is_killed(tmp_path):
    code = "import os, sys\nif sys.orig_argv[-1] == 'web': os.kill(os.getpid(), 9)"
    (tmp_path / "sitecustomize.py").write_text(code)
    assert "The web process was killed by signal 9" in last_words(
        tmp_path, PYTHONPATH=str(tmp_path)
    )


def test_a_role_that_is_told_to_stop_while_it_exits(tmp_path):
    code = "import atexit, signal\natexit.register(signal.raise_signal, signal.SIGTERM)"
    (tmp_path / "sitecustomize.py").write_text(code)
    (wanted := tmp_path / "wanted.txt").touch()
    clashing = ("--sandbox-python", sys.executable, "--sandbox-requirements", wanted)
    assert "not both" in last_words(tmp_path, *clashing, PYTHONPATH=str(tmp_path))


@needs_sandbox
def test_a_worker_whose_sandbox_python_is_incomplete_however_it_is_started(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    variables = {"UNOARENA_SANDBOX_PYTHON": str(tmp_path / "env/bin/python")}
    celery = [Path(sys.executable).with_name("celery"), "-A", "unoarena_workers.app", "worker"]
    plain = subprocess.run(
        celery, env=environment(tmp_path) | variables, capture_output=True, text=True, timeout=120
    )
    assert plain.returncode == 1
    for said in (plain.stderr, last_words(tmp_path, **variables)):
        assert "it lacks grpcio, platformdirs, protobuf" in said


@needs_sandbox
def test_a_worker_whose_requirements_cannot_be_installed(tmp_path):
    (wanted := tmp_path / "wanted.txt").write_text("--no-index\nno-such-package\n", "utf-16")
    said = last_words(tmp_path, UNOARENA_SANDBOX_REQUIREMENTS=str(wanted))
    assert "cannot be installed. ERROR: Could not find a version" in said
    assert not list(tmp_path.rglob("pyvenv.cfg"))
