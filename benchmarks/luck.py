"""What taking out luck saves, and whether it can be trusted: docs/design/luck.md's figures.

python benchmarks/luck.py saving
python benchmarks/luck.py coverage
"""

import json
import time
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean, variance

import click
import numpy as np

from bots.odd import Drawer, Staller
from unoarena import Bot, Game, GameLog, analysis, testing
from unoarena._core.luck import LuckSum, millionths, square
from unoarena.bots import HOUSE_BOTS
from unoarena.bots.samples.bully import Bully
from unoarena.bots.samples.sly import Sly
from unoarena.rules import VARIANTS
from unoarena_server.ratings import fit
from unoarena_server.ratings.adjusting import adjusted_wins

SEVEN_O = json.dumps({"name": "seven-o", "base": "wilderness", "house_rules": ["seven-o"]})
_HOUSE_NAMES = {bot: name for name, bot in HOUSE_BOTS.items()}


def play(
    table: Sequence[type[Bot]],
    variant: str,
    rng: Random,
    scoring: str = "round",
    named: bool = True,
) -> tuple[GameLog, int]:
    """A game with a deal of its own, as in an arena, and the first bot's seat."""
    order = rng.sample(range(len(table)), len(table))
    game = Game(variant, len(table), seed=rng.getrandbits(128), scoring=scoring)
    testing.play(game, [table[at] for at in order], seed=rng.getrandbits(32))
    names = [_HOUSE_NAMES.get(table[at], "a/bot") if named else "a/bot" for at in order]
    return GameLog.from_game(game, names), order.index(0)


def unseen_bots() -> list[type[Bot]]:
    """The similarity corpus's own bots in Python. No style was fitted to any of them."""
    corpus = tomllib.loads(Path(__file__).with_name("similarity_corpus.toml").read_text("utf-8"))
    found = []
    for entry in corpus.values():
        if "code" in entry and not entry.keys() & {"language", "of", "house"}:
            made: dict[str, object] = {"Bot": Bot, "__name__": "corpus"}
            exec(entry["code"], made)
            found += [x for x in made.values() if isinstance(x, type) and Bot in x.__bases__]
    return found


def tables_of(kind: str, seats: int, rng: Random) -> list[list[type[Bot]]]:
    if kind == "unseen bots":
        return [rng.sample(unseen_bots(), seats) for _ in range(10)]
    first, rest = kind.split(" v ")
    if first == "unseen":
        return [[bot, *[HOUSE_BOTS[rest]] * (seats - 1)] for bot in rng.sample(unseen_bots(), 10)]
    return [[HOUSE_BOTS[first], *[HOUSE_BOTS[rest]] * (seats - 1)]]


@click.group()
def main() -> None:
    analysis.prepare()


@main.command()
@click.option("--games", default=1500, show_default=True, help="For each figure.")
@click.option("--scoring", default="round", show_default=True)
@click.option("--variant", "variants", multiple=True, default=VARIANTS)
@click.option("--seats", "sizes", multiple=True, default=[2, 4])
def saving(games: int, scoring: str, variants: Sequence[str], sizes: Sequence[int]) -> None:
    """The first bot's plain variance over its adjusted one, and a core's time for a game."""
    kinds = "unseen bots", "unseen v tactician", "tactician v greedy", "champion v tactician"
    click.echo(f"| variant | seats | {' | '.join(kinds)} |")
    for seats, variant in product(sizes, variants):
        cells = []
        for kind in kinds:
            rng = Random(f"{variant} {seats} {kind}")
            tables, plain, adjusted, seconds = tables_of(kind, seats, rng), 0.0, 0.0, 0.0
            for table in tables:
                played = [play(table, variant, rng, scoring) for _ in range(games // len(tables))]
                began = time.process_time()
                luck = [analysis.luck(log)[seat] for log, seat in played]
                seconds += time.process_time() - began
                wins = [float(log.winner == seat) for log, seat in played]
                plain += variance(wins)
                adjusted += variance(np.subtract(wins, luck).tolist())
            cells.append(f"{plain / adjusted:.1f}×, {1000 * seconds / games:.0f} ms")
        click.echo(f"| {variant} | {seats} | {' | '.join(cells)} |")


def runs_of(
    table: Sequence[type[Bot]], variant: str, runs: int, games: int, rng: Random
) -> Iterator[tuple[int, int, int, int]]:
    """For each: the first bot's wins, luck and squares, and the squares of the others together."""
    for _ in range(runs):
        played = [play(table, variant, rng, named=False) for _ in range(games)]
        own = [(log.winner == seat, millionths(analysis.luck(log)[seat])) for log, seat in played]
        rows = [(won, luck, square(won, luck), square(not won, -luck)) for won, luck in own]
        yield tuple(np.sum(rows, axis=0).tolist())


def elo_is_covered(run: tuple[int, int, int, int], games: int, truth: float) -> bool:
    wins, luck, squares, theirs = run
    sizes, versions = np.array([2]), np.array([1, 2])
    sums = np.array([[games, games], [luck, -luck], [squares, theirs]], float)
    adjusted = adjusted_wins(sizes, versions, np.array([wins, games - wins], float), sums)
    lead, margin = fit.lead(sizes, versions, adjusted, 1, 2) or (0, 0)
    return bool(abs(lead - 400 * np.log10(truth / (1 - truth))) <= margin)


@main.command()
@click.option("--runs", default=60, show_default=True, help="For each bot, table and variant.")
@click.option("--games", default=50, show_default=True, help="In a run.")
@click.option("--plain-games", default=30_000, show_default=True, help="To find the truth.")
def coverage(runs: int, games: int, plain_games: int) -> None:
    """How often a run's adjusted interval holds the rate of a long plain run, and the mean gap."""
    found: dict[str, list[tuple[bool, float]]] = defaultdict(list)
    elos = []
    for bot, seats, variant in product(
        (HOUSE_BOTS["random"], Drawer, Staller), (2, 4), (*VARIANTS, SEVEN_O)
    ):
        table, rng = [bot, Bully, Sly, bot][:seats], Random(f"{bot.__name__} {seats} {variant}")
        long_run = (play(table, variant, rng) for _ in range(plain_games))
        truth = fmean(log.winner == seat for log, seat in long_run)
        groups = (
            "all",
            bot.__name__,
            f"{seats} seats",
            variant if variant in VARIANTS else "seven-o",
        )
        for run in runs_of(table, variant, runs, games, rng):
            total = LuckSum()
            total.add(seats, games, run[0], games, run[1], run[2])
            rate = total.rate(seats * run[0], seats, games, attendance=1)
            assert rate
            for group in groups:
                found[group].append((rate.low <= truth <= rate.high, rate.win_rate - truth))
            elos += [elo_is_covered(run, games, truth)] if seats == 2 else []
        covered, gaps = zip(*found["all"][-runs:], strict=True)
        click.echo(
            f"{groups[1:]}: {truth:.3f}, gap {fmean(gaps):+.3f}, covered {fmean(covered):.0%}",
            err=True,
        )
    click.echo("| runs of | runs | covered | adjusted less plain, in points |")
    for group, rows in found.items():
        covered, gaps = zip(*rows, strict=True)
        # The long runs have errors of their own.
        error = (variance(gaps) / len(gaps) + 0.2 / (plain_games * len(gaps) / runs)) ** 0.5
        click.echo(
            f"| {group} | {len(rows):,} | {fmean(covered):.1%} "
            f"| {100 * fmean(gaps):+.2f} ± {196 * error:.2f} |"
        )
    click.echo(f"At two seats, the interval of the adjusted lead in Elo covered {fmean(elos):.1%}.")


if __name__ == "__main__":
    main()
