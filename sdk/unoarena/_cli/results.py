"""`unoarena leaderboard`, `unoarena compare` and `unoarena verify`."""

from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import with_client
from unoarena._core.states import MatchState
from unoarena._core.terminal.output import F, json_option, note, print_json, progress, say
from unoarena._core.terminal.ratings import print_comparison, print_ratings
from unoarena.errors import InvalidInputError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Tournament


def played(client: "Client", name: str) -> "Tournament":
    """A tournament, or the latest run of a series."""
    shown = client.get_tournament(name)
    return client.get_tournament(shown.latest_run) if shown.latest_run else shown


def _pool_options(command: F) -> F:
    options = [
        click.option("--variant", default="", help="[default: every variant]"),
        click.option("--seats", type=click.IntRange(2, 10), help="[default: every table size]"),
        click.option("--scoring", default="", help="round, points or low-score. [default: each]"),
        click.option("--target", type=click.IntRange(1, 2000), help="[default: each]"),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_pool_options
@click.option("--all", "all_versions", is_flag=True, help="Every version, not only current ones.")
@json_option
@with_client
def leaderboard(
    client: "Client",
    variant: str,
    seats: int | None,
    scoring: str,
    target: int | None,
    all_versions: bool,
    as_json: bool,
) -> None:
    """Show Elo ratings with their 95% intervals."""
    ratings = client.leaderboard(
        variant, seats=seats or 0, scoring=scoring, target=target or 0, all_versions=all_versions
    )
    if as_json:
        print_json(ratings)
    elif ratings:
        print_ratings(ratings)
    else:
        note("No rated games yet. A tournament or an upload's trial makes some.")


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@_pool_options
@json_option
@with_client
def compare(
    client: "Client",
    first: str,
    second: str,
    variant: str,
    seats: int | None,
    scoring: str,
    target: int | None,
    as_json: bool,
) -> None:
    """Say whether A is better than B, by the arena's rated games.

    Each is a bot, such as ada/sly, or one version, such as ada/sly@3.
    """
    if any(name.lower().endswith(".py") for name in (first, second)):
        raise InvalidInputError(
            "This compares bots in the arena. To play files against each other, use: unoarena duel"
        )
    found = client.compare(
        first, second, variant, seats=seats or 0, scoring=scoring, target=target or 0
    )
    (print_json if as_json else print_comparison)(found)


@click.command()
@click.option("--tournament", required=True, metavar="NAME")
@click.option(
    "--luck/--no-luck",
    default=None,
    help="Measure the stored luck again.  [default: if the places go by it]",
)
@json_option
@with_client
def verify(client: "Client", tournament: str, luck: bool | None, as_json: bool) -> None:
    """Redo each deal from its seed and each move by the rules."""
    from unoarena._core.luck import ranks_without_luck

    shown = played(client, tournament)
    matches = client.list_matches(shown.name)
    luck = ranks_without_luck(shown) if luck is None else luck
    void = sum(match.games for match in matches if match.state == MatchState.VOID)
    stored = shown.games + void
    with progress("Verifying", stored) as update:
        checked = client.verify(shown.name, update, luck=luck)
    if as_json:
        print_json({"tournament": shown.name, "games": checked})
        return
    if checked:
        say(f"All {checked:,} logs follow from their seeds and the rules, and match the results.")
    if checked and luck:
        measured = min(checked, sum(match.measured_games for match in matches))
        say(f"The luck of {measured:,} games was measured again, and is as stored.")
    if checked and void:
        say(f"{void:,} of the games are void, since their matches were played again.")
    if checked < stored:
        say(f"The logs of {stored - checked:,} games have been pruned, and were not checked.")
    elif not checked:
        say(f"{shown.name} has no games to check.")


COMMANDS = [leaderboard, compare, verify]
