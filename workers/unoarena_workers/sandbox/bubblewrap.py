"""The plan of a sandbox: what bubblewrap is told to build, and what runs in it."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from unoarena.errors import UnavailableError
from unoarena_workers.sandbox import seccomp
from unoarena_workers.sandbox.environment import PACKAGES, Environment
from unoarena_workers.sandbox.limits import Limits

BOT_FOLDER = "/bot"
SIMULATOR_CACHE = "/simulator"
ARBITER_SOCKET = "/run/arbiter.sock"

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
    # No --new-session: the launcher has left the terminal's session, and with seccomp refusing
    # another, everything in the sandbox stays in one process group.
    *("--die-with-parent", "--clearenv", "--hostname", "sandbox"),
)
_VARIABLES = {
    "HOME": "/tmp",
    "USER": "bot",
    "LANG": "C.UTF-8",
    "PYTHONPATH": PACKAGES,
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONNOUSERSITE": "1",
    "MALLOC_ARENA_MAX": "2",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
_STACK = 8 << 20
# RLIMIT_DATA counts the whole stack of each of gRPC's threads, though they touch little of it.
_UNTOUCHED = 24 * _STACK
# Set inside, so that RLIMIT_NPROC counts this user namespace and not all that the user runs.
# `posix` is built in, and `os` would take longer to import than all the rest.
_SET_LIMITS = """
import posix, resource, sys
for setting in sys.argv[1].split():
    name, value = setting.split("=")
    kind = getattr(resource, "RLIMIT_" + name)
    hard = resource.getrlimit(kind)[1]
    value = int(value) if hard == resource.RLIM_INFINITY else min(int(value), hard)
    resource.setrlimit(kind, (value, value))
posix.execv(sys.argv[2], sys.argv[2:])
"""


def locate() -> str:
    """The path of bwrap, on a machine where a sandbox can work at all."""
    if platform.system() != "Linux":
        raise UnavailableError(
            f"The sandbox needs Linux, and this is {platform.system()}. "
            "Run the workers on Linux, in a virtual machine or under WSL 2."
        )
    if platform.machine() not in seccomp.MACHINES or sys.maxsize < 1 << 32:
        raise UnavailableError(
            "The sandbox needs a 64-bit Python on x86-64 or ARM. Run the workers on such a machine."
        )
    if path := shutil.which("bwrap"):
        return os.path.realpath(path)
    raise UnavailableError(
        "bubblewrap is not installed. Install it, for example with `apt install bubblewrap`."
    )


def options(
    python: Environment, upload: Path, socket: Path | None, env: Mapping[str, str], limits: Limits
) -> list[str]:
    words = [*_ISOLATION, "--proc", "/proc", "--size", str(limits.disk), "--tmpfs", "/tmp"]
    for device in ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"):
        words += ["--dev-bind", device, device]
    words += ["--symlink", "/tmp", "/dev/shm", "--symlink", "/proc/self/fd", "/dev/fd"]
    binds = python.binds | {BOT_FOLDER: str(upload)}
    if socket:
        binds[ARBITER_SOCKET] = str(socket)
    for inside, outside in binds.items():
        words += ["--ro-bind", outside, inside]
    for folder in python.hidden:
        words += ["--tmpfs", folder, "--remount-ro", folder]
    words += ["--remount-ro", "/proc", "--remount-ro", "/", "--chdir", BOT_FOLDER]
    variables = _VARIABLES | {"PATH": os.pathsep.join(python.path)}
    if python.library_path:
        variables["LD_LIBRARY_PATH"] = ":".join(python.library_path)
    for name, value in {**variables, **env}.items():
        words += ["--setenv", name, value]
    if any("\0" in word for word in words):
        # bubblewrap would read what follows it as another option.
        raise ValueError("A sandbox's environment cannot hold a NUL.")
    return words


def toolchain_variables(limits: Limits) -> dict[str, str]:
    """Left alone, runtimes size their heaps and their threads by the whole machine."""
    heap = limits.memory * 5 // 8 >> 20
    java = (
        f"-Xmx{heap}m -Xms16m -XX:+UseSerialGC -XX:ActiveProcessorCount=1 -XX:-UsePerfData "
        "-Xlog:disable -Xlog:all=warning:stderr"
    )
    return {
        "JAVA_TOOL_OPTIONS": java,
        "NODE_OPTIONS": f"--max-old-space-size={heap}",
        "GOMAXPROCS": "1",
        "GOMEMLIMIT": f"{heap}MiB",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "CGO_ENABLED": "0",
        "CARGO_NET_OFFLINE": "true",
        "CARGO_BUILD_JOBS": "1",
    }


def without_jvm_notice(output: str) -> str:
    """The JVM announces the options that `toolchain_variables` gives it."""
    return re.sub("(?m)^Picked up JAVA_TOOL_OPTIONS.*\n", "", output)


def command(python: Environment, argv: Sequence[str], limits: Limits) -> list[str]:
    settings = (
        f"DATA={limits.memory + _UNTOUCHED} STACK={_STACK} NPROC={limits.processes} "
        f"NOFILE={limits.open_files} CORE=0 NICE=0 RTPRIO=0"
    )
    return [python.python, "-I", "-S", "-c", _SET_LIMITS, settings, python.python, *argv]
