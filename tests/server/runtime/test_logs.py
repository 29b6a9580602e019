import json
import subprocess
import sys

PROGRAM = """
import logging, threading, warnings
from unoarena_server.runtime import logs

logs.configure("worker", "json")
about = {"tournament": "friday", "match": 7, "bot": "ada/sly@2"}
logging.getLogger("unoarena_workers").info("two\\nlines", extra=about)
warnings.warn("a library's warning")
thread = threading.Thread(target=lambda: 1 / 0)
thread.start()
thread.join()
raise KeyError("the end")
"""


def test_warnings_and_crashes_are_json_lines_too():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    first, warning, in_thread, last = map(json.loads, done.stderr.splitlines())
    assert (first["tournament"], first["match"], first["bot"]) == ("friday", 7, "ada/sly@2")
    assert "a library's warning" in warning["message"]
    assert "ZeroDivisionError" in in_thread["exception"]
    assert "KeyError" in last["exception"]
    assert done.returncode == 1
