"""Runs uploaded code under bubblewrap, with one way out: a socket that leads to the arbiter."""

from unoarena_workers.sandbox.bubblewrap import ARBITER_SOCKET, BOT_FOLDER
from unoarena_workers.sandbox.limits import BUILD_LIMITS, Limits
from unoarena_workers.sandbox.pool import SandboxPool
from unoarena_workers.sandbox.process import Sandbox
from unoarena_workers.sandbox.readiness import check_python, probe

__all__ = [
    "ARBITER_SOCKET",
    "BOT_FOLDER",
    "BUILD_LIMITS",
    "Limits",
    "Sandbox",
    "SandboxPool",
    "check_python",
    "probe",
]
