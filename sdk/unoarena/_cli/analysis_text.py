"""A bot's analysis as text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from unoarena._core.terminal.output import print_table, say

if TYPE_CHECKING:
    from unoarena.analysis import Analysis, Cost


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def print_analysis(found: "Analysis", source: str, replays: Sequence[str], tests: str) -> None:
    games = "1 game" if found.games == 1 else f"{found.games:,} games"
    say(f"{found.bot} won {found.wins / found.games:.1%} of {games} {source}.\n")
    rows = [
        (each.text, _share(each.bot), each.chances, _share(each.opponents), _share(each.champion))
        for each in found.habits
        if (each.bot, each.opponents) != (None, None)
    ]
    print_table(["how often it", ">the bot", ">of", ">opponents", ">champion"], rows, "Habits")
    _print_costs(found.costs)
    for number, (each, replay) in enumerate(zip(found.examples, replays, strict=True), 1):
        say(f"\nExample {number}: game {each.game}, after move {each.move}")
        say(f"  {each.position}")
        say(
            f"  It chose {each.played}. Better by {100 * each.cost:.0f} wins in 100: {each.better}."
        )
        say(f"  Watch it: {replay}")
    if tests and found.examples:
        say(f"\nThe examples as tests, which --tests FILE writes out:\n\n{tests.rstrip()}")
    say(f"\n{found.caution}")


def _print_costs(costs: Sequence["Cost"]) -> None:
    say()
    if costs:
        rows = [
            (
                c.title,
                f"{100 * c.cost:z.1f}",
                f"{100 * c.low:z.1f} to {100 * c.high:z.1f}",
                f"{c.per_game:.2f}",
            )
            for c in costs
        ]
        heads = ["decision", ">wins in 100", ">95% interval", ">times a game"]
        print_table(heads, rows, "Costs")
        if any(each.cost < 0 for each in costs):
            say("Below 0, the bot's own choices did better than the judge's.")
        say()
    sentences = [each.advice for each in costs if each.advice]
    for number, sentence in enumerate(sentences[:3], 1):
        say(f"{number}. {sentence}")
    if not sentences:
        say("These games show no kind of decision to cost anything.")
