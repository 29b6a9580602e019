"""A real `unoarena serve`, driven through the command and the client."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import textwrap
from dataclasses import replace
from pathlib import Path

import psutil

from tests.support.command import COMMAND, run_in_process, run_installed
from tests.support.waiting import wait_for
from unoarena import Client
from unoarena_server.runtime.times import Times

USUAL = Times()
# A test shortens only the waits that it sits through, so that a busy machine trips no other.
BRISK = Times(reconnecting=2, drain=1)
STRICT_WITH_BOTS = replace(BRISK, grace=6, start_up=10)
SHORT_LEASES = replace(BRISK, lease=4)

# These only talk to the arena, so they can run in the tests' own process.
_ONLY_TALK = (
    *("audit", "bot", "challenge", "compare", "export", "leaderboard"),
    *("similarity", "submit", "tournament", "user", "verify"),
)

_numbers = itertools.count(1)


def unique(word):
    """A name that no other test on a shared arena has."""
    return f"{word}{next(_numbers)}"


def toml(fields):
    def value(item):
        if isinstance(item, dict):
            return "{" + ", ".join(f"{key} = {value(v)}" for key, v in item.items()) + "}"
        if isinstance(item, list):
            return "[" + ", ".join(map(value, item)) + "]"
        return json.dumps(item)

    return "".join(f"{key} = {value(item)}\n" for key, item in fields.items())


class Arena:
    def __init__(self, folder, *options, urls=None, times=BRISK):
        """`options` go to `serve`. `urls` are the variables that name a database and a broker."""
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self.log = self.folder / "serve.log"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("UNOARENA_")}
        self.environment |= (urls or {}) | times.to_environment()
        self.times = times
        # Measuring every game would keep the cores from the other tests.
        self.environment["UNOARENA_MEASURE_LUCK"] = "needed"
        self.environment["UNOARENA_DATA_DIR"] = str(self.data_dir)
        self.environment["UNOARENA_CONFIG_DIR"] = str(self.folder / "config")
        self.environment["UNOARENA_CACHE_DIR"] = str(self.folder / "cache")
        self.database_url = (urls or {}).get(
            "UNOARENA_DATABASE_URL", f"sqlite:///{self.data_dir / 'arena.db'}"
        )
        self._options = options
        self._spawned = []
        self.endpoints = {"grpc": "127.0.0.1:0", "http": "127.0.0.1:0"}
        try:
            self.start()
        except BaseException:
            self.stop()
            raise

    def start(self):
        """After `stop`, this starts it again on the same ports."""
        file = self.data_dir / "endpoints.json"
        file.unlink(missing_ok=True)
        grpc, http = self.endpoints["grpc"], self.endpoints["http"].removeprefix("http://")
        self.process = self.spawn(
            "serve", "--grpc", grpc, "--http", http, *self._options, log=self.log
        )
        wait_for(lambda: file.exists() or self.process.poll() is not None, "the arena")
        assert file.exists(), self.log.read_text()
        self.endpoints = json.loads(file.read_text())
        self.server = self.endpoints["server"]
        self.admin_token = (self.data_dir / "admin.token").read_text().strip()
        self.admin = self.client(self.admin_token)
        self.admin.whoami()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def close(self):
        self.stop_bots()
        self.stop()

    def stop_bots(self):
        for process in self._spawned:
            if process is not self.process:
                process.kill()
                process.wait()

    def client(self, token):
        return Client(self.server, token)

    def child(self, role):
        """The process that `serve` runs for a role, or None."""
        for child in psutil.Process(self.process.pid).children():
            with contextlib.suppress(psutil.Error):
                if role in child.cmdline():
                    return child
        return None

    def _environment(self, token):
        login = {"UNOARENA_SERVER": self.server, "UNOARENA_TOKEN": token} if token else {}
        return self.environment | login

    def run(self, *arguments, token=None, ok=True, installed=False):
        """Run the command, as the admin unless given a token. `ok` is how it must end.

        With `installed`, it gets a process of its own even if it needs none.
        """
        run = run_in_process if arguments[0] in _ONLY_TALK and not installed else run_installed
        done = run(arguments, self._environment(token), self.folder)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    def json(self, *arguments, token=None):
        return json.loads(self.run(*arguments, "--json", token=token).stdout)

    def spawn(self, *arguments, token=None, log=None, prefix=(), apart=False):
        """Start the command; what it prints is in the file `process.log`.

        `apart` gives it a session of its own, and so its own share of the processor. The tests'
        share can be so crowded that a bot in it is really a second late.
        """
        log = log or self.folder / f"{unique('process')}.log"
        with log.open("ab") as file:
            process = subprocess.Popen(
                [*prefix, COMMAND, *map(str, arguments)],
                env=self._environment(token),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=apart,
            )
        process.log = log
        self._spawned.append(process)
        return process

    def author(self):
        """Credentials of a new author."""
        return self.admin.add_user(unique("author"))

    def write_bot(self, body="pass", before=""):
        """A file with one Bot whose class body is `body`."""
        file = self.folder / f"{unique('bot')}.py"
        head = f"import os, time\nfrom unoarena import Bot\n{textwrap.dedent(before)}\n"
        file.write_text(
            f"{head}class Mine(Bot):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        )
        return file

    def upload(self, body="pass"):
        """Submit a `write_bot` file as a new author, and return the bot's name."""
        author = self.author()
        self.run("submit", self.write_bot(body), "--name", "mine", token=author.token)
        return f"{author.account.name}/mine"

    def connect(self, bot="random", *options, author=None, name="bot", prefix=(), apart=True):
        """Connect a bot in a process of its own, and wait for it. Its name is `process.bot`."""
        author = author or self.author()
        arguments = ["connect", bot, "--name", name, *options]
        process = self.spawn(*arguments, token=author.token, prefix=prefix, apart=apart)
        process.bot, process.author = f"{author.account.name}/{name}", author
        wait_for(lambda: "Connected" in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()
        wait_for(lambda: self.is_online(process.bot), f"{process.bot} to be online")
        return process

    def absent_bot(self, author=None):
        """A bot that has connected and gone again, as `connect` returns it."""
        process = self.connect(author=author)
        process.kill()
        wait_for(lambda: not self.is_online(process.bot), f"{process.bot} to be missed")
        return process

    def is_online(self, bot):
        return any(each.bot == bot and each.online for each in self.admin.list_bots())

    def write_tournament(self, entrants, **fields):
        fields = {"name": unique("t"), "variants": ["wilderness"], "games": 20, **fields}
        file = self.folder / f"{fields['name']}.toml"
        file.write_text(toml({"entrants": entrants, **fields}))
        return file

    def create(self, entrants, **fields):
        """Create a tournament, and return its name."""
        return self.admin.create_tournament(self.write_tournament(entrants, **fields)).name

    def finish(self, name, seconds=240):
        wait_for(lambda: self.admin.get_tournament(name).over, f"{name} to end", seconds)
        return self.admin.get_tournament(name)

    def play(self, entrants, **fields):
        return self.finish(self.create(entrants, **fields))
