"""`unoarena analyse`."""

import dataclasses
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from unoarena._authoring.duel import defaults
from unoarena._cli import analysed_games, connection, duel_options, local_bots
from unoarena._cli.analysis_text import print_analysis
from unoarena._core.extras import needing
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError

MAX_GAMES = 100_000

_FOR_A_DUEL = ("variant", "scoring", "target", "seed", "save")


@click.command()
@click.argument("bot")
@click.argument("rivals", metavar="[RIVAL]...", nargs=-1)
@click.option(
    "--from",
    "file",
    type=click.Path(path_type=Path),
    help="Read the games that `duel --save` or `export games` wrote.",
)
@click.option("--tournament", metavar="NAME", help="Read the games of a tournament or a ladder.")
@click.option(
    "--games",
    type=click.IntRange(1, MAX_GAMES),
    default=defaults.GAMES,
    show_default=True,
    metavar="N",
    help="How many games to play, or the most to read.",
)
@click.option(
    "--variant", default="wilderness", show_default=True, help="A name or a variant file."
)
@duel_options.scoring
@duel_options.target
@duel_options.seed
@click.option("--save", type=click.Path(path_type=Path), help="Write the duel's games here.")
@click.option(
    "--examples",
    type=click.IntRange(0, 50),
    default=3,
    show_default=True,
    metavar="N",
    help="How many costly positions to show.",
)
@click.option(
    "--tests",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the examples' tests to this new file, such as test_mistakes.py.",
)
@output.json_option
@connection.server_options
def analyse(
    bot: str,
    rivals: tuple[str, ...],
    file: Path | None,
    tournament: str | None,
    games: int,
    variant: str,
    scoring: str,
    target: int,
    seed: int | None,
    save: Path | None,
    examples: int,
    tests: Path | None,
    as_json: bool,
    server: str | None,
    token: str | None,
) -> None:
    """Say why a bot loses: its habits, what its decisions cost, and its worst positions.

    BOT plays a fresh duel against each RIVAL at one table, or else against tactician. With --from
    or --tournament, BOT is its name in games that have been played.
    """
    local_bots.restart_with_fixed_hashes("analyse")
    _check(rivals, file, tournament, tests)
    with needing("unoarena analyse", "sim"):
        from unoarena import analysis

    if file:
        source = analysed_games.from_file(bot, file, games)
    elif tournament:
        source = analysed_games.from_arena(bot, tournament, games, server, token)
    else:
        duel = [bot, *(rivals or ["tactician"])]
        source = analysed_games.from_duel(duel, variant, games, scoring, target, seed, save)
    with _stages() as update:
        found = analysis.analyse(source.games, source.bot, examples=examples, on_progress=update)
    replays = source.replays(found.examples)
    code = found.tests(bot if os.path.exists(bot) or not (file or tournament) else ".")
    if as_json:
        shown = dataclasses.asdict(found)
        for example, replay in zip(shown["examples"], replays, strict=True):
            example["replay"] = replay
        output.print_json(shown)
    else:
        print_analysis(found, source.title, replays, "" if tests else code)
    if tests and found.examples:
        tests.write_text(code, encoding="utf-8")
        output.note(f"Wrote {tests}. Its tests fail until the bot is mended. Run them with pytest.")


def _check(
    rivals: tuple[str, ...], file: Path | None, tournament: str | None, tests: Path | None
) -> None:
    if bool(rivals) + bool(file) + bool(tournament) > 1:
        raise InvalidInputError("Give only one source of games: rivals, --from or --tournament.")
    for option in _FOR_A_DUEL if file or tournament else ():
        if duel_options.given(option):
            raise InvalidInputError(f"--{option} is for a fresh duel. These games are played.")
    if rivals and rivals[0].lower().endswith((".jsonl", ".jsonl.gz", ".json")):
        raise InvalidInputError(f"To read saved games, write: --from {rivals[0]}")
    duel_options.check_target()
    if tests and (tests.exists() or not tests.parent.is_dir()):
        raise InvalidInputError(f"--tests takes a new file in a folder that exists, not {tests}.")


@contextmanager
def _stages() -> Iterator[Callable[[str, int, int], None]]:
    """A progress bar for each stage in turn."""
    bars: dict[str, output.Progress] = {}
    with ExitStack() as current:

        def update(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                current.close()
                bars[stage] = current.enter_context(output.progress(stage, total))
            bars[stage](done, total)

        yield update


COMMANDS = [analyse]
