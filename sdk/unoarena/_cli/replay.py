"""`unoarena replay`."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._cli import connection, local_bots
from unoarena._core.game_log import GameLog
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError
from unoarena.rules import EventKind

if TYPE_CHECKING:
    from unoarena._authoring.rerun import Choice

_HAND_COLUMN = 52


@click.command()
@click.argument("source", metavar="GAME")
@click.option("--game", "game_id", metavar="ID", help="Which game of a file.  [default: the first]")
@click.option("--seat", type=int, metavar="N", help="Show only what this seat saw.")
@click.option(
    "--bot", "spec", metavar="BOT", help="Show where this bot would differ or fail in that --seat."
)
@click.option(
    "--move",
    type=click.IntRange(1),
    metavar="N",
    help="Stop after this many events, and show the hand.",
)
@local_bots.pdb_option
@connection.server_options
def replay(
    source: str,
    game_id: str | None,
    seat: int | None,
    spec: str | None,
    move: int | None,
    debug: bool,
    server: str | None,
    token: str | None,
) -> None:
    """Show a game, move by move.

    GAME is the id of a game in the arena, such as 17-203, or a file from `duel --save` or
    `export games`.
    """
    from unoarena import logs

    if spec:
        local_bots.restart_with_fixed_hashes("replay")
    if re.fullmatch(r"\d+-\d+", source.strip()) and not os.path.isfile(source):
        from unoarena import Client

        with Client(server, token) as client:
            log = client.get_game(source.strip())
    elif os.path.exists(path := Path(source).expanduser()):
        log = _from_file(path, game_id)
    else:
        raise InvalidInputError(
            f"There is no file {source}, and that is no id of a game in the arena, such as 17-203."
        )
    if seat is not None:
        logs._check_seat(log, seat)
    log.verify()
    if spec and move:
        raise InvalidInputError("--bot goes through the whole game. Leave out --move.")
    if spec is None:
        _tell(log, seat, move)
    elif seat is None:
        raise InvalidInputError(f"--bot needs a --seat. The seats are: {_seats(log)}.")
    else:
        _compare(log, seat, spec, debug)


def _from_file(path: Path, game_id: str | None) -> GameLog:
    from unoarena import logs

    ids: list[object] = []
    records = logs._records(path)
    for line, record in records:
        found = record.get("id") if isinstance(record, dict) else None
        if game_id is None or found is None or str(found) == game_id.strip():
            log = logs._parse(path, line, record)
            if game_id is None and next(records, None):
                output.note("This is the file's first game. Pick another with --game ID.")
            if game_id is None or log.id == game_id.strip():
                return log
        ids[1:] = [found]
    if not ids:
        raise InvalidInputError(f"{path} has no games. `unoarena duel --save` writes some.")
    raise InvalidInputError(
        f"{path} has no game {game_id}. Its ids run from {ids[0]} to {ids[-1]}."
    )


def _seats(log: GameLog) -> str:
    return ", ".join(f"{seat} {bot}" for seat, bot in enumerate(log.bots))


def _names(log: GameLog) -> Sequence[str]:
    if len(set(log.bots)) == len(log.bots):
        return log.bots
    return [f"{bot} (seat {seat})" for seat, bot in enumerate(log.bots)]


def _heading(log: GameLog) -> None:
    scoring = "one round" if log.scoring == "round" else f"{log.scoring} to {log.target}"
    output.say(f"Game {log.id}: {log.variant}, {scoring}. Seats: {_seats(log)}.")
    for seat in log.stand_ins:
        output.say(f"{log.bots[seat]} had gone, and random finished the game in seat {seat}.")


def _tell(log: GameLog, seat: int | None, move: int | None) -> None:
    from unoarena._authoring.terminal_game import color_wanted, hand_text, painted, sentence
    from unoarena._core.narration import event_groups, events_seen_by, follow

    _heading(log)
    events, names = log.events if seat is None else events_seen_by(log, seat), _names(log)
    scenes = follow(events, log.variant, len(names))
    for group in event_groups(events[:move]):
        *_, scene = (next(scenes) for _ in group)
        event, line = group[0], sentence(group, names, log.variant)
        if event.kind is EventKind.ROUND_START:
            line = f"\n{line}"
        elif event.kind is EventKind.PLAY and event.seat is not None:
            hand = scene.hands[event.seat]
            shown = "" if None in hand else f": {hand_text(card for card in hand if card)}"
            gap = " " * max(2, _HAND_COLUMN - len(click.unstyle(line)))
            line += gap + painted(f"{len(hand)} left{shown}") if hand else ""
        elif event.kind is EventKind.SCORE and event.seat is not None and log.scoring != "round":
            line += f" That makes {scene.scores[event.seat]}."
        click.echo(line, color=color_wanted())
    if move and move < len(events):
        click.echo(f"\nAfter move {move}:")
        for name, hand in zip(names, scene.hands, strict=True):
            cards = f"{len(hand)} hidden" if None in hand else hand_text(c for c in hand if c)
            click.echo(f"  {painted(name)}: {painted(cards)}", color=color_wanted())


def _compare(log: GameLog, seat: int, spec: str, debug: bool) -> None:
    from unoarena._authoring.loading import load_bot, playing
    from unoarena._authoring.rerun import rerun

    with local_bots.bot_output_to_stderr():
        loaded = load_bot(spec)
        on_error = local_bots.post_mortem if debug else None
        with playing(loaded.bot):
            choices = list(rerun(log, seat, loaded.bot, on_error))
    _heading(log)
    for number, choice in enumerate(choices, 1):
        _show(number, choice, log.bots[seat], loaded.label)
    asked = [choice for choice in choices if choice.played]
    same = sum(choice.answer == choice.played for choice in asked)
    failed = sum(choice.fault is not None for choice in choices)
    output.say(
        f"\nOf {len(asked)} decisions in seat {seat}, {loaded.label} makes {same} the same way, "
        f"differs in {sum(o.answer not in (None, o.played) for o in asked)} and fails in {failed}."
    )
    if failed:
        sys.exit(1)


def _show(number: int, choice: "Choice", player: str, name: str) -> None:
    from unoarena._authoring.terminal_game import color_wanted, painted

    if choice.fault:
        when = f"Decision {number}" if choice.played else "After the last decision"
        output.say(f"\n{when}: {name} would fail.\n{choice.fault}")
    elif choice.answer != choice.played:
        text = (
            f"\nDecision {number}. {choice.position}\n"
            f"  {player} chose: {choice.played}\n  {name} would: {choice.answer}"
        )
        click.echo(painted(text), color=color_wanted())


COMMANDS = [replay]
