"""`unoarena challenge`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import with_client
from unoarena._cli.export import require_parquet, write_decisions, write_games
from unoarena._core.decisions.rows import is_table
from unoarena._core.terminal.output import json_option, note, print_json, print_table, say
from unoarena._core.terminal.watch import follow
from unoarena.errors import ConflictError, InvalidInputError, UnoArenaError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Tournament


@click.command()
@click.argument("bot")
@click.argument("rivals", metavar="RIVAL...", nargs=-1, required=True)
@click.option("--games", type=click.IntRange(1, 1_000_000), default=500, show_default=True)
@click.option("--variant", default="wilderness", show_default=True, help="One that the arena has.")
@click.option("--scoring", default="round", show_default=True, help="round, points or low-score.")
@click.option(
    "--target",
    type=click.IntRange(1, 2000),
    default=500,
    show_default=True,
    help="For points and low-score.",
)
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the games to this file; for a FILE.parquet, their decisions.",
)
@json_option
@with_client
def challenge(
    client: "Client",
    bot: str,
    rivals: tuple[str, ...],
    games: int,
    variant: str,
    scoring: str,
    target: int,
    save: Path | None,
    as_json: bool,
) -> None:
    """Have the arena play your BOT against any upload or house bot, unrated.

    Each is a name in the arena, such as sly, bo/sly, bo/sly@2 or greedy. Each RIVAL takes a seat.
    Ctrl-C stops the match, and reports the games so far.
    """
    if any(name.lower().endswith(".py") for name in (bot, *rivals)):
        raise InvalidInputError(
            "This plays bots that are in the arena. Submit the file first, or use: unoarena duel"
        )
    if any("(" in name for name in (bot, *rivals)):
        raise InvalidInputError(
            "A bot in the arena keeps the settings that it came with. Submit it with the new ones "
            "first, or use: unoarena duel"
        )
    if save and is_table(save):
        require_parquet()
    name = client.challenge(
        bot, *rivals, games=games, variant=variant, scoring=scoring, target=target
    ).name
    try:
        done = follow(client, name)
    except KeyboardInterrupt:
        with suppress(ConflictError):
            client.cancel_tournament(name)
        done = client.get_tournament(name)
    _report(client, done, as_json)
    if not as_json:
        say(f"\nTo download the games: unoarena export games --tournament {name} -o games.jsonl")
    if save and is_table(save):
        note(f"Wrote {write_decisions(client, done, save):,} decisions to {save}.")
    elif save:
        write_games(client, done, save)
        note(f"The games are in {save}, for `unoarena replay`.")


def _report(client: "Client", done: "Tournament", as_json: bool) -> None:
    from unoarena._authoring.duel import report
    from unoarena._authoring.duel.tally import Tally

    match = next(iter(client.list_matches(done.name)), None)
    if match is None or not match.games:
        why = f"{', '.join(match.absent)} did not run." if match and match.absent else done.note
        raise UnoArenaError(f"{done.name} played no game. {why or 'It was cancelled.'}")
    if match.games < match.planned_games:
        why = f"{', '.join(match.absent)} stopped answering" if match.absent else "it was cancelled"
        note(f"It ended after {match.games:,} games, since {why}.")
    rows = {f"{row.bot}@{row.version}": row for row in done.standings}
    tally = Tally.of_single_deals(match.wins)
    tally.strikes = [rows[each].strikes if each in rows else 0 for each in match.bots]
    tally.forfeits = [rows[each].forfeits if each in rows else 0 for each in match.bots]
    if as_json:
        about = {"tournament": done.name, "games": tally.games, "variant": match.variant}
        print_json({**about, "scoring": done.scoring, **report.figures(match.bots, tally)})
        return
    title = report.played(tally, match.variant, done.scoring, done.target)
    print_table(*report.table(match.bots, tally), title=title)
    for verdict in report.verdicts(match.bots, tally, "More --games"):
        say(f"\n{verdict}")


COMMANDS = [challenge]
