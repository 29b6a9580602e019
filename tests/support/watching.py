"""Watching an arena that is being harmed: its processes, its health, its tournament's course."""

import contextlib
import urllib.error
import urllib.request

import psutil

from tests.support.waiting import wait_for
from unoarena import errors

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def family(*pids):
    """These processes and all their descendants."""
    found = set()
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            found |= {psutil.Process(pid), *psutil.Process(pid).children(recursive=True)}
    return found


def still_running(processes):
    running = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running


def fetch(url):
    """A status and a body; (0, "") if nothing answers."""
    try:
        with _DIRECT.open(url, timeout=10) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


def metric(address, name):
    """The sum of a metric's series at `host:port`."""
    samples = (line.rpartition(" ") for line in fetch(f"http://{address}/metrics")[1].splitlines())
    return sum(float(value) for series, _, value in samples if series.partition("{")[0] == name)


def look(client, name):
    """The tournament, as soon as the arena can be asked."""

    def ask():
        with contextlib.suppress(errors.UnavailableError):
            return client.get_tournament(name)

    return wait_for(ask, "the arena to answer")


def wait_for_games(client, name):
    """Wait until a running tournament has stored more games than it has now."""
    before = look(client, name).games
    wait_for(lambda: (now := look(client, name)).games > before or now.over, f"games in {name}")
    assert look(client, name).state == "running", f"{name} ended before it could be harmed."


class Brake:
    """Bots that think slowly until they are let go, so that a tournament outlasts its faults."""

    def __init__(self, arena, seconds=0.01):
        self._file = arena.folder / "brake"
        self.press(seconds)
        self.bot = arena.write_bot(f"""
        def decide(self, view):
            if milliseconds := os.path.getsize({str(self._file)!r}):
                time.sleep(milliseconds / 1000)
            return super().decide(view)
        """)

    def press(self, seconds):
        """Each decision takes this long. The file's size says it, which is cheap to ask for."""
        self._file.write_bytes(bytes(round(1000 * seconds)))

    def release(self):
        self.press(0)


def assert_unharmed(client, name, games, may_be_struck=()):
    """It ends with the planned games, each once and verified, and at no bot's cost."""
    wait_for(lambda: look(client, name).state not in ("scheduled", "running"), name, 600)
    done = look(client, name)
    assert (done.state, done.games, done.walkovers) == ("finished", games, 0), done
    planned = [
        f"{match.id}-{number}"
        for match in client.list_matches(name)
        for number in range(1, match.planned_games + 1)
    ]
    assert sorted(game.id for game in client.iter_games(name)) == sorted(planned)
    assert client.verify(name) == games
    for row in done.standings:
        assert row.forfeits == 0, row
        assert row.strikes == 0 or row.bot in may_be_struck, row
    return done
