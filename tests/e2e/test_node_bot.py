import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.sdk.authoring import listening_check
from unoarena.rules import VARIANTS

ROOT = Path(__file__).parents[2]
VARIANT_FILES = sorted((ROOT / "examples" / "variants").glob("*.toml"))


@pytest.fixture(scope="module")
def node_bot(tmp_path_factory):
    """Runs a copy of the example, installed as its README says, for the length of a `with`."""
    npm = shutil.which("npm")
    if not (npm and shutil.which("node")):
        pytest.skip("Node.js and npm are not installed")
    root = tmp_path_factory.mktemp("node")
    shutil.copytree(ROOT / "proto", root / "proto")
    folder = shutil.copytree(ROOT / "examples" / "node", root / "examples" / "node", symlinks=True)
    options = ["--no-audit", "--no-fund", "--prefer-offline", "--fetch-retries=0"]
    install = subprocess.run(
        [npm, "install", *options, "--fetch-timeout=30000"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if install.returncode:
        pytest.skip(f"npm install failed: {install.stderr[:200]}")

    @contextmanager
    def run(server, token):
        variables = os.environ | {"UNOARENA_SERVER": server, "UNOARENA_TOKEN": token}
        with subprocess.Popen(
            ["node", "bot.js"], cwd=folder, env=variables, stdout=subprocess.PIPE, text=True
        ) as bot:
            try:
                yield bot
            finally:
                bot.kill()

    return run


def test_it_passes_the_check_in_every_variant_and_follows_a_redirect(node_bot):
    variants = [f"--variant={variant}" for variant in (*VARIANTS, *VARIANT_FILES)]
    with listening_check(*variants) as (check, address), node_bot(address, "any"):
        result = json.loads(check.communicate()[0])
    assert (result["passed"], result["problems"], result["warnings"]) == (True, [], [])
    assert len(result["decisions"]) == len(variants)
