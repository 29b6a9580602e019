import os
import subprocess
import sys

import pytest

SCRIPT = """
import billiard.exceptions, logging, redis
from unoarena_workers.app import app

app.log.setup_logging_subsystem()
try:
    raise {error}("it broke")
except Exception as error:
    logging.getLogger("celery.worker.request").critical("No ack: %s", error, exc_info=True)
"""


@pytest.mark.parametrize(
    ("error", "traced"),
    [
        ("redis.ConnectionError", False),
        ("billiard.exceptions.RestartFreqExceeded", False),
        ("KeyError", True),
    ],
)
def test_a_lost_broker_gets_one_line_and_a_bug_its_traceback(tmp_path, error, traced):
    clean = {name: value for name, value in os.environ.items() if "UNOARENA_" not in name}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(error=error)],
        env=clean | {"UNOARENA_DATA_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "No ack" in done.stderr) == (0, True), done.stderr
    assert ("Traceback" in done.stderr) == traced
