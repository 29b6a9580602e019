"""The games that `unoarena analyse` reads, and where each can be watched."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, cast

from unoarena._authoring.duel import defaults
from unoarena._cli import duel_options, local_bots
from unoarena._core.game_log import GameLog
from unoarena._core.seats import match_name
from unoarena._core.terminal import output
from unoarena.errors import NotFoundError
from unoarena.rules import get_variant

if TYPE_CHECKING:
    from unoarena.analysis import Example


@dataclass(frozen=True)
class Source:
    bot: str
    """As the games name it."""
    games: list[GameLog]
    title: str
    replays: Callable[[Sequence["Example"]], list[str]]
    """An address or a command for each."""


class _Sample:
    """An even sample of the games that it is offered, however many those are."""

    def __init__(self, size: int) -> None:
        self.games: list[GameLog] = []
        self._size, self._offered, self._rng = size, 0, Random(0)

    def offer(self, log: GameLog) -> None:
        self._offered += 1
        if len(self.games) < self._size:
            self.games.append(log)
        elif (place := self._rng.randrange(self._offered)) < self._size:
            self.games[place] = log

    def title(self, where: object) -> str:
        return f"{'a sample ' * (self._offered > self._size)}from {where}"


def _replay(example: "Example", *source: str) -> str:
    where = ["--seat", str(example.seat), "--move", str(example.move)]
    return local_bots.command_line(["unoarena", "replay", *source, *where])


def _in_file(path: Path, examples: Sequence["Example"]) -> list[str]:
    return [_replay(each, str(path), "--game", each.game) for each in examples]


def _name_of(bot: str) -> str:
    """A bot's file or folder stands for its name."""
    from unoarena._authoring.loading import name_for

    return name_for(Path(bot).resolve()) if os.path.exists(bot) else bot


def from_file(bot: str, path: Path, most: int) -> Source:
    from unoarena import logs

    samples: dict[str, _Sample] = {}
    wanted = _name_of(bot)
    with output.progress("Reading games") as update:
        for count, log in enumerate(logs.read(path.expanduser()), 1):
            for name in log.bots:
                if wanted.lower() in name.lower() or name not in samples:
                    samples.setdefault(name, _Sample(most)).offer(log)
            update(count)
    name = match_name(wanted, samples)
    sample = samples[name]
    return Source(name, sample.games, sample.title(path), lambda found: _in_file(path, found))


def from_arena(bot: str, name: str, most: int, server: str | None, token: str | None) -> Source:
    from unoarena import Client
    from unoarena._cli.results import played

    with Client(server, token) as client:
        shown, sample = played(client, name), _Sample(most)
        entered = {f"{row.bot}@{row.version}": row.games for row in shown.standings}
        caller, wanted = client._call("GetCaller"), _name_of(bot)
        own, site = f"{caller.account.name}/{wanted}".lower(), caller.site
        is_own = any(own in (each.lower(), each.lower().partition("@")[0]) for each in entered)
        version = match_name(own if is_own else wanted, entered)
        with output.progress("Fetching games", entered[version]) as update:
            for count, game in enumerate(client.iter_games(shown.name, bot=version), 1):
                if game.log:
                    sample.offer(GameLog.from_bytes(game.log))
                update(count, max(count, entered[version]))
    if not sample.games:
        raise NotFoundError(f"{version} has no games in {shown.name}, or their logs were pruned.")

    def replay(each: "Example") -> str:
        address = f"{site}/games/{each.game}?move={each.move}&seat={each.seat}"
        return address if site else _replay(each, each.game)

    return Source(
        version, sample.games, sample.title(shown.name), lambda found: [*map(replay, found)]
    )


def _itself(log: GameLog) -> GameLog:
    return log


def from_duel(
    specs: Sequence[str],
    variant: str,
    games: int,
    scoring: str,
    target: int,
    seed: int | None,
    save: Path | None,
) -> Source:
    from unoarena import logs
    from unoarena._authoring.duel import processes, report
    from unoarena._authoring.duel.entrants import Lineup, distinct_names
    from unoarena._authoring.duel.plan import Plan
    from unoarena._authoring.duel.referee import Referee
    from unoarena._authoring.duel.saving import saving

    rules, seed = get_variant(variant), defaults.seed() if seed is None else seed
    rules.check_seats(len(specs))
    with (
        local_bots.ending_at_ctrl_c(False),
        local_bots.bot_output_to_stderr(),
        closing(Lineup()) as lineup,
        saving(save) as write,
    ):
        entrants, faults, played = lineup.load(specs), report.NewFaults(), []
        for warning in lineup.warnings():
            output.note(f"Warning: {warning}")
        plan = Plan(distinct_names(entrants), rules, seed, games, scoring, target, record=_itself)
        plan.deal(1)
        referee = Referee(plan, [entrant.bot for entrant in entrants])
        again = duel_options.command(specs, variant, plan, referee.in_blocks)
        outcomes = processes.in_other_processes(referee, specs, defaults.jobs())
        with closing(outcomes), output.progress("Games", games) as update:
            for outcome in outcomes:
                played.append(cast(GameLog, outcome.record))
                write(logs._recorder(save)(played[-1]) if save else None)
                for text in faults.among(outcome, plan.names):
                    duel_options.show_fault(text, again, outcome.number)
                update(len(played), games)
    title = f"of {rules} against {', '.join(plan.names[1:])}, seed {seed}"
    return Source(plan.names[0], played, title, lambda found: _kept(played, found, save))


def _kept(games: Sequence[GameLog], examples: Sequence["Example"], save: Path | None) -> list[str]:
    """Unless the duel was saved, the examples' games go into the cache."""
    from unoarena import logs
    from unoarena._authoring.cache import cached
    from unoarena._core.decisions.rows import is_table

    if examples and (save is None or is_table(save)):
        own = [game for game in games if any(each.game == game.id for each in examples)]
        key = hashlib.sha256(b"".join(game.to_bytes() for game in own)).hexdigest()
        save = cached(key, lambda folder: logs.write(folder / "games.jsonl", own)) / "games.jsonl"
    return _in_file(save, examples) if save else []
