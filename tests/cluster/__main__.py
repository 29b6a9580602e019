"""`make cluster`: a tournament on hosts made of network namespaces, each cut off in turn."""

import argparse
import shutil
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.chaos import ordeal
from tests.cluster import isolation, partitions
from tests.cluster.stage import Hosts
from tests.support.arena import SHORT_LEASES, USUAL
from tests.support.services import missing_services

say = partial(print, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.cluster", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="fixes their order and lengths")
    parser.add_argument(
        "--rounds", type=int, choices=range(1, 100), metavar="N", help="partitions of each host"
    )
    parser.add_argument("--short", action="store_true", help="one round, not two, on short leases")
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if isolation.is_isolated():
        _play(options)
    else:
        _isolate(options)


def _isolate(options):
    if reason := isolation.obstacle() or missing_services():
        sys.exit(f"Error: {reason}.")
    folder = tempfile.mkdtemp(prefix="unoarena-cluster-")
    say(f"Seed {options.seed}. The logs are in {folder}, which is kept if the run fails.")
    command = [sys.executable, "-m", "tests.cluster", *sys.argv[1:], "--folder", folder]
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        with isolation.isolated(command) as process:
            status = process.wait()
    except KeyboardInterrupt:
        status = 130
    if status == 0:
        shutil.rmtree(folder)
    sys.exit(status)


def _play(options):
    times, rounds, leases = (SHORT_LEASES, 1, 1.75) if options.short else (USUAL, 2, 4)
    stage = partial(Hosts, longest=leases * times.lease)
    count = (options.rounds or rounds) * len(partitions.HOSTS)
    ordeal.run(stage, options.folder, options.seed, count, say, times)


if __name__ == "__main__":
    main()
