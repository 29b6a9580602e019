"""The AppArmor profile for bubblewrap. It is parsed, and never loaded."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.deploy import DEPLOY, program
from unoarena_workers.sandbox.readiness import way_out

PROFILE = DEPLOY / "apparmor/unoarena-bwrap"


def test_the_advice_leads_to_a_copy_in_the_installed_package():
    advice = way_out("bwrap: setting up uid map: Permission denied", False)
    file = Path(shlex.split(re.search("`(sudo install .*?)`", advice)[1])[-2])
    assert "unoarena_workers" in file.parts
    assert file.read_text() == PROFILE.read_text()


@pytest.mark.slow
def test_the_parser_accepts_it():
    text = PROFILE.read_text()
    if not Path("/etc/apparmor.d/abi/4.0").exists():
        # AppArmor 3 knows nothing of user namespaces, and can check only the rest.
        text = text.replace("abi/4.0", "abi/3.0").replace("  userns,\n", "")
    command = [program("apparmor_parser", "apparmor"), "--skip-kernel-load", "--skip-cache"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
