"""Measure one bot against a table of another: the figures in docs/reference/house-bots.md.

python benchmarks/house_bots.py tactician random --seats 6 --games 100000 --no-challenges
"""

import statistics
import time
from dataclasses import dataclass, field

import click
from rich.console import Console
from rich.progress import track

from unoarena import Bot, Game, UnoArenaError
from unoarena._authoring.loading import load_bot
from unoarena._bot import observes


@dataclass
class Timing:
    """The processor time that the measured bot took."""

    decisions: list[float] = field(default_factory=list)

    def __str__(self) -> str:
        mean, most = statistics.fmean(self.decisions), max(self.decisions)
        return f"{1000 * mean:.2f} ms a decision, {1000 * most:.0f} ms at most"


def wins(game: Game, seat: int, bot: type[Bot], other: type[Bot], timing: Timing) -> bool:
    """Play a game with `bot` at `seat` and `other` everywhere else."""
    players = [bot() if place == seat else other() for place in range(game.seats)]
    for place, player in enumerate(players):
        player.rng.seed(f"{game.seed}/{place}")
    heard = [0] * game.seats
    while not game.over:
        player, view = players[game.seat], game.view(game.seat)
        start = time.process_time()
        if observes(type(player)):
            events = view.events
            for event in events[heard[game.seat] :]:
                player.observe(event)
            heard[game.seat] = len(events)
        action = player.decide(view)
        if game.seat == seat:
            timing.decisions.append(time.process_time() - start)
        game.apply(action)
    return game.winner == seat


@click.command()
@click.argument("bot")
@click.argument("opponent")
@click.option("--variant", default="wilderness", show_default=True)
@click.option("--seats", default=2, show_default=True)
@click.option("--games", default=10_000, show_default=True, type=click.IntRange(min=20))
@click.option("--seed", default=0, show_default=True, help="The first deal's seed.")
@click.option("--paired", is_flag=True, help="Play each deal from every seat.")
@click.option("--no-challenges", is_flag=True, help="Switch off BOT's own challenges.")
def main(
    bot: str,
    opponent: str,
    variant: str,
    seats: int,
    games: int,
    seed: int,
    paired: bool,
    no_challenges: bool,
) -> None:
    """Print BOT's win rate in single rounds against OPPONENT at every other seat."""
    timing, results = Timing(), []
    try:
        measured, other = load_bot(bot).bot, load_bot(opponent).bot
        if no_challenges:
            measured = type(measured.__name__, (measured,), {"challenges": False})
        measured.setup()
        other.setup()
        places = range(seats if paired else 1)
        deals = range(seed, seed + games // max(1, len(places)))
        console = Console(stderr=True)
        for deal in track(deals, "Playing", console=console, disable=not console.is_terminal):
            game = Game(variant, seats, seed=deal, dealer=deal % max(1, seats))
            won = [wins(game.copy(), seat, measured, other, timing) for seat in places]
            results.append(statistics.fmean(won))
    except UnoArenaError as error:
        raise click.ClickException(str(error)) from error
    # A deal is the unit that is independent, however many seats it was played from.
    margin = 1.96 * statistics.stdev(results) / len(results) ** 0.5
    click.echo(
        f"{bot} against {opponent}, {variant}, {seats} seats, {len(results) * len(places)} rounds: "
        f"{statistics.fmean(results):.2%} ± {margin:.2%} (95%); {timing}"
    )


if __name__ == "__main__":
    main()
