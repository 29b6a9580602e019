import json
import os
import shutil
import subprocess
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.arena import Arena
from tests.support.authoring import listening_check
from tests.support.project import PROJECT
from tests.support.proxy import HttpProxy
from tests.support.waiting import wait_for
from unoarena._core.login import read_invitation
from unoarena.rules import VARIANTS

VARIANT_FILES = sorted((PROJECT / "examples" / "variants").glob("*.toml"))

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def node_bot(tmp_path_factory):
    """Runs a copy of the example, installed as its README says, for the length of a `with`."""
    npm = shutil.which("npm")
    if not (npm and shutil.which("node")):
        pytest.skip("Node.js and npm are not installed")
    root = tmp_path_factory.mktemp("node")
    shutil.copytree(PROJECT / "proto", root / "proto")
    folder = shutil.copytree(
        PROJECT / "examples" / "node", root / "examples" / "node", symlinks=True
    )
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
    def run(server="", token="", invitation="", **more):
        login = {"SERVER": server, "TOKEN": token, "INVITATION": invitation}
        variables = os.environ | {f"UNOARENA_{name}": value for name, value in login.items()} | more
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(["node", "bot.js"], cwd=folder, env=variables, **output) as bot:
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


def test_it_plays_real_matches_of_every_variant_without_a_strike(arena, node_bot):
    author = arena.author()
    name = f"{author.account.name}/node"
    variants = [*VARIANTS, *(Path(shutil.copy(file, arena.folder)).name for file in VARIANT_FILES)]
    with node_bot(invitation=author.invitation):
        wait_for(lambda: arena.is_online(name), "the bot to be online")
        done = arena.play([name, "random", "greedy"], variants=variants, seats=3, games=30)
    mine = next(row for row in done.standings if row.bot == name)
    assert (mine.games, mine.strikes, mine.walkovers) == (30 * len(variants), 0, 0)
    assert mine.wins > 0


def test_it_stops_when_its_token_is_refused(arena, node_bot):
    with node_bot(arena.server, "wrong") as bot:
        assert bot.wait() == 1


def test_it_trusts_the_certificate_that_its_invitation_names_and_no_other(node_bot, tmp_path):
    with closing(Arena(tmp_path, "--public-host", "localhost")) as arena:
        author = arena.author()
        name, login = f"{author.account.name}/node", read_invitation(author.invitation)
        other = replace(login, address=replace(login.address, fingerprint="0" * 64))
        for invitation, words in [(other.invitation, "not the one"), ("uno1_cut", "cut short")]:
            with node_bot(invitation=invitation) as bot:
                assert words in bot.communicate()[0]
                assert bot.returncode == 1
        far = replace(login, address=login.address.at("arena.invalid:7")).invitation
        port = int(login.address.target.rpartition(":")[2])
        with closing(HttpProxy(port, "ada:secret")) as proxy:
            with node_bot(invitation=far, grpc_proxy=f"http://{proxy.address}") as bot:
                assert f"The proxy {proxy.address} failed (status 407)" in bot.communicate()[0]
            with node_bot(invitation=far, grpc_proxy=f"http://ada:secret@{proxy.address}"):
                wait_for(lambda: arena.is_online(name), "the bot to come through the proxy")
        wait_for(lambda: not arena.is_online(name), "the bot to be missed")
        with node_bot(invitation=f"unoarena login {author.invitation}"):
            wait_for(lambda: arena.is_online(name), "the bot to be online")
            done = arena.play([name, "random"])
    assert (done.games, done.walkovers) == (20, 0)
