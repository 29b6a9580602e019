"""Finds out whether a sandbox works here, by starting one."""

import io
import zipfile
from pathlib import Path

from unoarena.errors import UnavailableError
from unoarena_workers.sandbox.process import Sandbox

_TIMEOUT = 60
_SCRIPT = "import grpc, google.protobuf, unoarena"
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")


def probe(python: Path | None = None) -> str | None:
    """None if uploads can run here; otherwise why not, and the way out."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("probe.py", _SCRIPT)
    try:
        # The script never connects, so the address is never used.
        with Sandbox(
            buffer.getvalue(), ["probe.py"], arbiter="localhost:1", env={}, python=python
        ) as sandbox:
            # Time spent waiting for a busy machine says nothing about whether a sandbox works.
            while not sandbox.wait(1):
                if sandbox.own_seconds() > _TIMEOUT and sandbox.alive:
                    return f"A sandbox did not start in {_TIMEOUT} s. Check the machine's load."
    except UnavailableError as error:
        return str(error)
    if sandbox.exit_code == 0:
        return None
    lines = sandbox.drain_output().strip().splitlines() or [f"it {sandbox.exit_reason()}"]
    in_container = any(Path(mark).exists() for mark in _CONTAINER_MARKS)
    return f"The sandbox does not start ({lines[-1]}). {way_out(lines[-1], in_container)}"


def way_out(complaint: str, in_container: bool) -> str:
    """What an operator can do about the last line that a failed sandbox wrote."""
    if not complaint.startswith(("bwrap:", "sandbox launcher:")):
        return (
            "The bots' Python must be 3.11 or newer, with unoarena's dependencies installed "
            "and readable by every user: run `pip install unoarena` with it."
        )
    if "Unknown option" in complaint or "setuid" in complaint:
        return "Install bubblewrap 0.8 or newer, without the setuid bit."
    if "execvp" in complaint or "source path" in complaint:
        return "Make the bots' Python and its libraries readable by every user."
    if in_container:
        return (
            "A container's default profiles block it. Run the worker's container as a user other "
            "than root, with `--security-opt seccomp=unconfined --security-opt "
            "apparmor=unconfined --security-opt systempaths=unconfined`."
        )
    return (
        "It needs user namespaces for ordinary users. Set the sysctl user.max_user_namespaces "
        "above 0 and, where it exists, kernel.unprivileged_userns_clone to 1. On Ubuntu 24.04 "
        "and newer, give bwrap an AppArmor profile that allows `userns`."
    )
