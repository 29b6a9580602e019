"""The result of tuning in words, in tables and as JSON."""

import math
from typing import Any

from unoarena._authoring.duel.report import interval
from unoarena._authoring.tuning.tuner import Confirmation, Showing, Tuner
from unoarena._core.text import some

_Table = tuple[list[str], list[list[object]]]


def title(tuner: Tuner) -> str:
    plan = tuner.plans[0]
    variants = some([str(each.variant) for each in tuner.plans])
    scoring = "" if plan.scoring == "round" else f", {plan.scoring} to {plan.target}"
    return (
        f"Searched {tuner.searched:,} games of {variants}{scoring} "
        f"against {some(tuner.rivals)}, seed {plan.seed}"
    )


def choices(tuner: Tuner) -> _Table:
    rows: list[list[object]] = [
        [each.name, f"{each.low} to {each.high}", str(each.default), str(tuner.choice[each.name])]
        for each in tuner.parameters
    ]
    return ["attribute", ">range", ">default", ">choice"], rows


def showings(confirmation: Confirmation) -> _Table:
    rows: list[list[object]] = []
    for name, showing in (("default", confirmation.default), ("choice", confirmation.tuned)):
        value, low, high = showing.win_rate
        rows.append([name, f"{value:.1%}", f"{low:.1%} to {high:.1%}", showing.strikes])
    shown = 4 if confirmation.default.strikes or confirmation.tuned.strikes else 3
    return ["", ">win rate", ">95% interval", ">strikes"][:shown], [row[:shown] for row in rows]


def verdict(tuner: Tuner, confirmation: Confirmation | None, finished: bool) -> str:
    if not finished:
        return "No gain shown: it was stopped before this choice was confirmed."
    if confirmation is None and not tuner.mattered:
        return (
            "No gain shown: no setting changed the result of any deal. "
            "Check that the bot reads these attributes, or widen their ranges."
        )
    if confirmation is None:
        return "No gain shown: the search chose the defaults."
    value, low, high = (f"{100 * each:+.2f}" for each in confirmation.gain)
    figures = f"Change in win rate: {value} points (95% interval {low} to {high})."
    if confirmation.real and confirmation.tuned.strikes:
        words = "The gain is real, but the choice gets strikes. Mend those before you use it."
    elif confirmation.real:
        words = "The gain is real."
    elif confirmation.gain.high < 0:
        words = "No gain shown: the choice is worse than the defaults. Keep them."
    else:
        words = (
            "No gain shown: this could be luck. Keep the defaults, or try more --games and "
            "--confirm."
        )
    return f"{figures}\n{words}"


def as_json(tuner: Tuner, confirmation: Confirmation | None, finished: bool) -> dict[str, Any]:
    plan = tuner.plans[0]
    return {
        "bot": tuner.spec,
        "against": list(tuner.rivals),
        "variants": [each.variant.name for each in tuner.plans],
        "scoring": plan.scoring,
        "seed": plan.seed,
        "games": tuner.searched,
        "finished": finished,
        "parameters": [
            {
                "name": each.name,
                "low": each.low,
                "high": each.high,
                "default": each.default if math.isfinite(each.default or 0) else None,
                "choice": tuner.choice[each.name],
            }
            for each in tuner.parameters
        ],
        "choice": tuner.spec_with(tuner.choice),
        "confirmation": confirmation
        and {
            "games": confirmation.games,
            "default": _showing(confirmation.default),
            "choice": _showing(confirmation.tuned),
            **interval("gain", confirmation.gain),
        },
        "real": confirmation is not None and confirmation.real,
    }


def _showing(showing: Showing) -> dict[str, Any]:
    return {**interval("win_rate", showing.win_rate), "strikes": showing.strikes}
