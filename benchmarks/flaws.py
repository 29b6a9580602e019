"""Plant flaws in a good bot, and see what `analyse` finds: docs/design/luck.md's figures.

python benchmarks/flaws.py --good tactician
"""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import click

import unoarena
from unoarena import analysis, logs

FLAWS = ("forgetting-uno", "naming-colors", "spending-wilds", "challenging")
_BOTS = Path(__file__).parent / "bots" / "odd.py"


def analysed(
    bot: str, rivals: Sequence[str], games: int, seed: int
) -> tuple[analysis.Analysis, float]:
    """With the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "games.jsonl"
        name = unoarena.duel(bot, *rivals, games=games, seed=seed, save=file).standings[0].bot
        began = time.perf_counter()
        return analysis.analyse(logs.read(file), name), time.perf_counter() - began


@click.command()
@click.option("--good", type=click.Choice(["tactician", "champion"]), default="tactician")
@click.option("--rival", "rivals", multiple=True, default=["tactician"], show_default=True)
@click.option("--games", default=2000, show_default=True, help="To analyse.")
@click.option("--duel-games", default=20_000, show_default=True, help="To measure each flaw.")
@click.option("--seed", default=1, show_default=True)
@click.option("--flaw", "flaws", multiple=True, type=click.Choice(FLAWS), default=FLAWS)
def main(
    flaws: Sequence[str], good: str, rivals: Sequence[str], games: int, duel_games: int, seed: int
) -> None:
    """Costs are in wins of 100. A duel's is the good bot's win rate less the flawed one's."""
    analysis.prepare()
    bots = {flaw: f"{_BOTS}:Flawed{good.title()}(flaw='{flaw}')" for flaw in ("", *flaws)}
    rates = {
        flaw: unoarena.duel(bot, *rivals, games=duel_games, seed=seed + 1).standings[0]
        for flaw, bot in bots.items()
    }
    sound, _ = analysed(bots[""], rivals, games, seed)
    without = {each.kind: each.cost for each in sound.costs}
    click.echo("Without a flaw: " + ", ".join(f"{k} {100 * c:.1f}" for k, c in without.items()))
    click.echo("| flaw | a duel | analyse | its place | the next | without the flaw | seconds |")
    for flaw in flaws:
        found, seconds = analysed(bots[flaw], rivals, games, seed)
        place, own = next((at, c) for at, c in enumerate(found.costs, 1) if c.kind == flaw)
        other = max((each.cost for each in found.costs if each is not own), default=0)
        lost = rates[""].win_rate - rates[flaw].win_rate
        margin = sum((rates[x].high - rates[x].win_rate) ** 2 for x in ("", flaw)) ** 0.5
        click.echo(
            f"| {flaw} | {100 * lost:.1f} ± {100 * margin:.1f} "
            f"| {100 * own.cost:.1f} ± {100 * (own.high - own.cost):.1f} | {place} "
            f"| {100 * other:.1f} | {100 * without.get(flaw, 0):.1f} | {seconds:.0f} |"
        )


if __name__ == "__main__":
    main()
