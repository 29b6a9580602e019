"""Finds out whether a sandbox works here, by starting one."""

import logging
import shlex
import sys
from importlib import metadata
from pathlib import Path

from unoarena._core.uploads.archive import zipped
from unoarena.errors import InvalidInputError, UnavailableError
from unoarena_workers.sandbox import environment
from unoarena_workers.sandbox.process import Sandbox

log = logging.getLogger(__name__)

_TIMEOUT = 60
_LACKS = "it lacks "
_NO_NUMPY = "no NumPy"
# An import stops at the first package that is missing, and the operator should hear of them all.
_SCRIPT = f"""
import sys
from importlib.util import find_spec
if sys.version_info < (3, 11):
    sys.exit("it is Python %d.%d" % sys.version_info[:2])
needed = dict(grpcio="grpc", platformdirs="platformdirs", protobuf="google.protobuf")
def lacks(module):
    return not (find_spec(module.partition(".")[0]) and find_spec(module))
missing = [package for package, module in needed.items() if lacks(module)]
if missing:
    sys.exit({_LACKS!r} + ", ".join(missing))
import unoarena._play.hosted, grpc._channel
if lacks("numpy"):
    print({_NO_NUMPY!r})
"""
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
_APPARMOR_PROFILE = Path(__file__).with_name("unoarena-bwrap")
_APPARMOR_SETTING = "kernel.apparmor_restrict_unprivileged_userns"


def probe(python: Path | None = None) -> str | None:
    """None if uploads can run here; otherwise why not, and the way out."""
    try:
        _try(python)
    except UnavailableError as error:
        return str(error)
    return None


def check_python(python: Path) -> bool:
    """Whether uploads run in an operator's environment. Refuses one that is itself the reason."""
    try:
        said = _try(python)
    except UnavailableError as error:
        if probe():
            # No sandbox works on this machine, and the worker goes on without uploads.
            return False
        raise InvalidInputError(f"Uploads cannot run on --sandbox-python. {error}") from None
    if _NO_NUMPY in said:
        log.warning(
            "The environment of --sandbox-python has no NumPy, which authors are told to expect. "
            "Run: %s",
            _installing(python, ["numpy"]),
        )
    return True


def _try(python: Path | None) -> str:
    """Import what an upload does, and return the output."""
    # The script never connects, so the address is never used.
    return run_script(_SCRIPT, python, arbiter="localhost:1")


def run_script(
    script: str, python: Path | None, *, arbiter: str | None = None, toolchains: bool = False
) -> str:
    """What a script of the arena's own prints in a sandbox. Raises an UnavailableError."""
    upload = zipped({"probe.py": script.encode()})
    with Sandbox(
        upload, ["probe.py"], arbiter=arbiter, env={}, python=python, toolchains=toolchains
    ) as sandbox:
        if not sandbox.ends_within(_TIMEOUT):
            raise UnavailableError(
                f"A sandbox did not start in {_TIMEOUT} s. Check the machine's load."
            )
    said = sandbox.drain_output()
    if sandbox.exit_code == 0:
        return said
    complaint = said.strip().rpartition("\n")[2] or f"it {sandbox.exit_reason()}"
    in_container = any(Path(mark).exists() for mark in _CONTAINER_MARKS)
    advice = way_out(complaint, in_container, python)
    raise UnavailableError(f"The sandbox does not start ({complaint}). {advice}")


def _installing(python: Path | None, requirements: list[str]) -> str:
    return shlex.join([str(python or sys.executable), "-m", "pip", "install", *requirements])


def _requirements(complaint: str) -> list[str]:
    """The SDK's own: those that the probe missed, or else all."""
    every = environment.requirements(metadata.distribution("unoarena"))
    missing = complaint.removeprefix(_LACKS).split(", ")
    return [line for name, line in every.items() if name in missing] or list(every.values())


def way_out(complaint: str, in_container: bool, python: Path | None = None) -> str:
    """What an operator can do about the last line that a failed sandbox wrote."""
    if not complaint.startswith(("bwrap:", "sandbox launcher:")):
        return (
            "The bots' Python must be 3.11 or newer, and have the SDK's dependencies in its own "
            f"environment, readable by every user: {_installing(python, _requirements(complaint))}"
        )
    if "Unknown option" in complaint or "setuid" in complaint:
        return "Install bubblewrap 0.8 or newer, without the setuid bit."
    if "execvp" in complaint or "source path" in complaint:
        return "Make the bots' Python and its libraries readable by every user."
    if in_container:
        return (
            "A container's default profiles block it. Run the worker's container as a user other "
            "than root, with `--security-opt seccomp=unconfined --security-opt "
            "apparmor=unconfined --security-opt systempaths=unconfined`. If the host runs Ubuntu "
            f"24.04 or newer, also set the sysctl {_APPARMOR_SETTING} to 0 on the host itself."
        )
    return (
        "It needs user namespaces for ordinary users. Set the sysctl user.max_user_namespaces "
        "above 0 and, where it exists, kernel.unprivileged_userns_clone to 1. On Ubuntu 24.04 "
        f"and newer, {_APPARMOR_SETTING} blocks them: set it to 0, or exempt bubblewrap alone "
        f"with `sudo install -m 644 {shlex.quote(str(_APPARMOR_PROFILE))} /etc/apparmor.d/` and "
        f"`sudo apparmor_parser --replace /etc/apparmor.d/{_APPARMOR_PROFILE.name}`."
    )
