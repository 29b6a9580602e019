"""`make chaos`: a tournament on two arbiters and three workers, under a seeded series of faults."""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.chaos import ordeal, stages
from tests.support.services import missing_services


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="fixes the faults and their lengths")
    parser.add_argument("--faults", type=int, default=60, help="how many (default: 60)")
    parser.add_argument("--embedded", action="store_true", help="on one `serve`, with SQLite")
    options = parser.parse_args()
    if not options.embedded and (reason := missing_services()):
        sys.exit(f"Error: {reason}. Install them, or add --embedded.")
    folder = Path(tempfile.mkdtemp(prefix="unoarena-chaos-"))
    say = partial(print, flush=True)
    say(f"Seed {options.seed}. The logs are in {folder}, which is kept if the run fails.")
    stage = stages.Embedded if options.embedded else stages.Apart
    ordeal.run(stage, folder, options.seed, options.faults, say)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
