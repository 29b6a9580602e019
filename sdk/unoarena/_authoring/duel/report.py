"""A duel's result in words, in a table and as JSON."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.referee import Outcome
from unoarena._authoring.duel.statistics import ERROR_RATE, Estimate
from unoarena._authoring.duel.tally import Comparison, Tally
from unoarena._core.luck import METHOD

# An interval inside this many Elo either way leaves little for more games to find.
_CLOSE = 5
_MOST_FAULTS_SHOWN = 5
_ENOUGH_TO_PRICE = 30


class NewFaults:
    """Picks the strikes that are worth showing: each bot's first of each kind."""

    def __init__(self) -> None:
        self._shown: set[object] = set()

    def among(self, outcome: Outcome, names: Sequence[str]) -> Iterator[str]:
        for entrant, seat, fault, _ in outcome.strikes:
            # One mistake in a bot shows in all its copies, whatever their settings.
            key = (re.split("[#(]", names[entrant])[0], fault.signature)
            if key not in self._shown and len(self._shown) < _MOST_FAULTS_SHOWN:
                self._shown.add(key)
                where = f"game {outcome.number}, seat {seat}"
                yield f"A strike for {names[entrant]} in {where}:\n{fault}"


def title(plan: Plan, tally: Tally) -> str:
    return f"{played(tally, str(plan.variant), plan.scoring, plan.target)}, seed {plan.seed}"


def played(tally: Tally, variant: str, scoring: str, target: int) -> str:
    games = "1 game" if tally.games == 1 else f"{tally.games:,} games"
    return f"{games} of {variant}" + ("" if scoring == "round" else f", {scoring} to {target}")


def table(names: Sequence[str], tally: Tally) -> tuple[list[str], list[list[object]]]:
    columns = ["bot", ">wins", ">win rate", ">95% interval"]
    columns += [">without luck", ">95% interval"] * bool(tally.adjusted) + [">strikes", ">forfeits"]
    rows: list[list[object]] = []
    for entrant, name in enumerate(names):
        rates = _cells(tally.win_rate(entrant))
        rates += _cells(tally.win_rate(entrant, adjusted=True)) * bool(tally.adjusted)
        faults = tally.strikes[entrant], tally.forfeits[entrant]
        rows.append([name, tally.wins[entrant], *rates, *faults])
    shown = len(columns) if any(tally.strikes) else -2
    return columns[:shown], [row[:shown] for row in rows]


def _cells(rate: Estimate) -> list[str]:
    return [f"{rate.value:.1%}", f"{rate.low:.1%} to {rate.high:.1%}"]


def price_of_luck(tally: Tally) -> str:
    """What measuring luck saved, and whether more games would have been cheaper."""
    if not tally.adjusted or tally.games < _ENOUGH_TO_PRICE:
        return ""
    saving, playing = tally.saving, tally.adjusted.playing_seconds
    if saving <= 1:
        return "Taking out the luck did not narrow the interval here, so it gained nothing."
    measuring, more = tally.adjusted.seconds, (saving - 1) * playing
    text = (
        f"Without luck, these games tell as much as {saving * tally.games:,.0f} would "
        f"({saving:.1f}×).\nMeasuring took {measuring:.1f} s of a core, and the extra games would "
        f"have taken {more:.1f} s."
    )
    return text + " With bots this quick, more games would have been cheaper." * (more < measuring)


def verdicts(
    names: Sequence[str], tally: Tally, more: str = "More --games, or --sprt,"
) -> list[str]:
    """A paragraph for each rival of the first bot. `more` is what would settle an open question."""
    lines = []
    unit = "Elo without luck" if tally.adjusted else "Elo"
    for comparison in tally.comparisons(adjusted=True):
        first, rival = names[0], names[comparison.rival]
        value, low, high = map(_signed, comparison.lead)
        figures = f"{first} against {rival}: {value} {unit} (95% interval {low} to {high})."
        tested = tally.sprt is not None and comparison.rival == 1
        words = _tested(tally, first, rival) if tested else _plain(comparison, first, rival, more)
        lines.append(f"{figures}\n{words}")
    return lines


def _plain(comparison: Comparison, first: str, rival: str, more: str) -> str:
    lead = comparison.lead
    if comparison.real:
        better, worse = (first, rival) if lead.value > 0 else (rival, first)
        return f"The difference is real: {better} is stronger than {worse}."
    if max(-lead.low, lead.high) < _CLOSE:
        return f"No real difference shows: they are within {_CLOSE} Elo of each other."
    return f"No real difference shows: this could be luck. {more} would tell more."


def _tested(tally: Tally, first: str, rival: str) -> str:
    if tally.sprt is None or tally.sprt.better is None:
        return "The SPRT is undecided: it needs more games."
    if tally.sprt.better:
        return (
            f"SPRT: {first} is stronger than {rival}. "
            f"A bot that is not gets this verdict at most {ERROR_RATE:.0%} of the time."
        )
    return (
        f"SPRT: {first} is not stronger than {rival} by {tally.sprt.margin:g} Elo or more. "
        f"A bot that is gets this verdict at most {ERROR_RATE:.0%} of the time."
    )


def _signed(lead: float) -> str:
    return f"{round(lead):+d}" if math.isfinite(lead) else f"{lead:+}"


def as_json(plan: Plan, tally: Tally) -> dict[str, Any]:
    sprt = tally.sprt
    return {
        "games": tally.games,
        "seed": plan.seed,
        "variant": plan.variant.name,
        "scoring": plan.scoring,
        **figures(plan.names, tally),
        "sprt": sprt and {"better": sprt.better, "margin": sprt.margin, "error_rate": ERROR_RATE},
        **(
            {"luck": {"method": METHOD, "saving": round(tally.saving, 2)}} if tally.adjusted else {}
        ),
    }


def figures(names: Sequence[str], tally: Tally) -> dict[str, Any]:
    found: dict[str, Any] = {
        "standings": [
            {
                "bot": name,
                "games": tally.games,
                "wins": tally.wins[entrant],
                **interval("win_rate", tally.win_rate(entrant)),
                "strikes": tally.strikes[entrant],
                "forfeits": tally.forfeits[entrant],
            }
            for entrant, name in enumerate(names)
        ],
        "comparisons": [
            {
                "bot": names[0],
                "against": names[comparison.rival],
                **interval("elo", comparison.lead),
                "real": comparison.real,
            }
            for comparison in tally.comparisons()
        ],
    }
    if tally.adjusted:
        for entrant, row in enumerate(found["standings"]):
            row["adjusted"] = interval("win_rate", tally.win_rate(entrant, adjusted=True))
        for row, each in zip(found["comparisons"], tally.comparisons(adjusted=True), strict=True):
            row["adjusted"] = {**interval("elo", each.lead), "real": each.real}
    return found


def interval(name: str, estimate: Estimate) -> dict[str, float | None]:
    values = [round(value, 6) if math.isfinite(value) else None for value in estimate]
    return dict(zip((name, "low", "high"), values, strict=True))
