"""Runs a command apart from the machine, so that it cannot reach its network or outlive its caller.

The command gets namespaces of its own. The kernel takes them down, with every process, interface
and temporary file in them, when the command or its caller ends in any way.
"""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.project import PROJECT

SCRATCH = Path("/dev/shm")
"""Inside, this is a private folder for temporary files."""

_MARK = "_UNOARENA_ISOLATED"
_PROGRAMS = ("ip", "nsenter", "setpriv", "unshare")
_APART = (
    *("setpriv", "--pdeathsig", "KILL"),
    *("unshare", "--net", "--ipc", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"),
    # The shell stays, as the first process, to reap orphans.
    *("sh", "-c", f'mount -t tmpfs scratch {SCRATCH} && "$@"; exit', "sh"),
)
_TRIAL = "ip link add lan type bridge && ip link add near type veth peer name far"


def is_isolated():
    return _MARK in os.environ


def obstacle():
    """Why hosts cannot be made of namespaces here, or None."""
    if sys.platform != "linux":
        return "Network namespaces need Linux"
    if os.geteuid() != 0:
        return "Making network namespaces needs root: run it with sudo"
    if missing := [program for program in _PROGRAMS if not shutil.which(program)]:
        return f"Not installed: {', '.join(missing)} (Debian: iproute2, util-linux)"
    tried = subprocess.run([*_APART, "sh", "-c", _TRIAL], capture_output=True, text=True)
    if tried.returncode:
        return (
            f"Cannot make network namespaces ({tried.stderr.strip()}). "
            "In a container, root needs CAP_SYS_ADMIN and CAP_NET_ADMIN"
        )
    return None


@contextlib.contextmanager
def isolated(command, **options):
    """The running command, as from `Popen` with these options."""
    # gRPC would send its calls to a proxy, which is out of reach.
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    environment |= {_MARK: "yes", "TMPDIR": str(SCRATCH)}
    with subprocess.Popen(
        [*_APART, *command], env=environment, cwd=PROJECT, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()
