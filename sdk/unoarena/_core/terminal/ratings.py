"""Ratings, and differences between them, as text."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from unoarena._core.elo import ANCHOR, ANCHOR_ELO, signed, span
from unoarena._core.terminal.output import print_table, say

if TYPE_CHECKING:
    from unoarena.records import AdjustedElo, AdjustedLead, Comparison, PoolComparison, Rating


def pool_name(pool: "Rating | PoolComparison") -> str:
    scoring = f"{pool.scoring} to {pool.target}" if pool.target else "single rounds"
    return f"{pool.variant}, {pool.seats} seats, {scoring}"


def _lead(rating: "Rating") -> str:
    if rating.bot == ANCHOR:
        return ""
    if rating.anchor_margin is None:
        return "not connected"
    lead = rating.elo - ANCHOR_ELO
    return span(lead - rating.anchor_margin, lead + rating.anchor_margin)


def give_or_take(rating: "AdjustedElo | None") -> str:
    return f"{rating.elo:.0f} ±{rating.high - rating.elo:.0f}" if rating else ""


def print_ratings(ratings: "Sequence[Rating]") -> None:
    for pool, group in groupby(ratings, pool_name):
        rows = list(group)
        anchored = any(row.anchor_margin is not None for row in rows)
        columns: dict[str, list[object]] = {
            ">#": [*range(1, len(rows) + 1)],
            "bot": [f"{r.bot}@{r.version}" for r in rows],
            ">Elo": [f"{r.elo:.0f}" for r in rows],
            ">95% interval": [f"{r.low:.0f}–{r.high:.0f}" for r in rows],
        }
        if any(row.adjusted for row in rows):
            columns[">without luck"] = [give_or_take(r.adjusted) for r in rows]
        columns[">games"] = [r.games for r in rows]
        if anchored:
            columns[f">lead over {ANCHOR}"] = [_lead(r) for r in rows]
        say()
        print_table([*columns], zip(*columns.values(), strict=True), f"Elo: {pool}")
        if not anchored:
            say(f"No games connect these to {ANCHOR}, so {ANCHOR_ELO:.0f} is only their mean.")
    say()
    say("Where two intervals overlap, the order may be luck: ask `unoarena compare A B`.")
    if any(row.anchor_margin for row in ratings):
        say(f"A bot is shown to beat {ANCHOR} only if all of its lead's 95% interval is above 0.")


def describe(rating: "Rating") -> list[str]:
    """For a rating that stands alone, whose own interval would be held against 1000."""
    head = f"Elo {rating.elo:.0f} in {pool_name(rating)}, from {rating.games:,} games"
    lead, margin = rating.elo - ANCHOR_ELO, rating.anchor_margin
    if rating.bot == ANCHOR:
        return [head]
    if margin is None:
        return [
            f"{head} (95% interval {rating.low:.0f}–{rating.high:.0f})",
            f"  No games connect it to {ANCHOR}, so {ANCHOR_ELO:.0f} is only its opponents' mean.",
        ]
    verdict = "too close to tell" if abs(lead) <= margin else "better" if lead > 0 else "worse"
    return [head, f"  {signed(lead)} against {ANCHOR} (95% interval {_lead(rating)}): {verdict}"]


def print_comparison(found: "Comparison") -> None:
    cells = [
        (
            pool_name(p),
            signed(p.difference),
            span(p.low, p.high),
            f"{p.first_wins:,}–{p.second_wins:,}",
            _with_interval(p.adjusted),
        )
        for p in found.pools
    ]
    title = f"{found.first} against {found.second}"
    heads = ["pool", ">Elo lead", ">95% interval", ">head to head", ">without luck"]
    shown = len(heads) - (found.adjusted is None)
    print_table(heads[:shown], [row[:shown] for row in cells], title)
    say()
    if better := (found.adjusted or found).better:
        say(f"{better} is better.")
    else:
        say("These games cannot tell which is better.")
    over = f"Averaged over the {len(found.pools)} pools, the" if found.pools[1:] else "The"
    say(
        f"{over} lead of {found.first} is {signed(found.difference)} Elo "
        f"(95% interval {span(found.low, found.high)})."
    )
    if found.adjusted:
        say(f"Without luck it is {_with_interval(found.adjusted)}, and the verdict goes by that.")


def _with_interval(lead: "AdjustedLead | None") -> str:
    return f"{signed(lead.difference)} ({span(lead.low, lead.high)})" if lead else ""
