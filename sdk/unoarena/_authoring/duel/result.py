"""What `unoarena.duel` returns."""

from dataclasses import dataclass, field, replace
from typing import Self

from unoarena._authoring.duel import report
from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.tally import Tally
from unoarena.records import AdjustedRate


@dataclass(frozen=True)
class DuelStanding:
    bot: str
    games: int
    wins: int
    win_rate: float
    low: float
    high: float
    """With `low`, the 95% interval of `win_rate`."""
    strikes: int
    forfeits: int
    adjusted: AdjustedRate | None = None
    """With `luck=True`, the same with the luck taken out."""


@dataclass(frozen=True)
class DuelComparison:
    """The first bot against one rival, whose seats are taken together."""

    bot: str
    against: str
    elo: float
    """The first bot's lead. It and its bounds may be infinite."""
    low: float
    high: float
    real: bool
    """Whether the interval excludes 0."""
    adjusted: "DuelComparison | None" = None
    """With `luck=True`, the same with the luck taken out."""


@dataclass(frozen=True)
class DuelResult:
    """The figures of `unoarena duel --json`. `str()` puts them in words."""

    games: int
    seed: int
    variant: str
    scoring: str
    standings: tuple[DuelStanding, ...]
    """In the order in which the bots were given."""
    comparisons: tuple[DuelComparison, ...]
    better: bool | None
    """The SPRT's verdict on the first bot against the second; None if it gave none."""
    _words: str = field(default="", repr=False, compare=False)

    @classmethod
    def _of(cls, plan: Plan, tally: Tally) -> Self:
        names = plan.names
        standings = tuple(
            DuelStanding(
                name,
                tally.games,
                tally.wins[entrant],
                *tally.win_rate(entrant),
                tally.strikes[entrant],
                tally.forfeits[entrant],
                _adjusted(tally, entrant),
            )
            for entrant, name in enumerate(names)
        )
        plain, adjusted = (
            [DuelComparison(names[0], names[c.rival], *c.lead, c.real) for c in found]
            for found in (tally.comparisons(), tally.comparisons(adjusted=True))
        )
        comparisons = tuple(
            replace(one, adjusted=other) if tally.adjusted else one
            for one, other in zip(plain, adjusted, strict=True)
        )
        lines = [
            report.title(plan, tally),
            *map(_line, standings),
            *report.verdicts(names, tally, "More games, or sprt=True,"),
            *filter(None, [report.price_of_luck(tally)]),
        ]
        about = tally.games, plan.seed, plan.variant.name, plan.scoring
        better = tally.sprt.better if tally.sprt else None
        return cls(*about, standings, comparisons, better, "\n".join(lines))

    def __str__(self) -> str:
        return self._words


def _adjusted(tally: Tally, entrant: int) -> AdjustedRate | None:
    rate, low, high = tally.win_rate(entrant, adjusted=True)
    found = AdjustedRate(win_rate=rate, low=low, high=high, measured_games=tally.games)
    return found if tally.adjusted else None


def _line(row: DuelStanding) -> str:
    line = f"{row.bot} wins {row.win_rate:.1%} (95% interval {row.low:.1%} to {row.high:.1%})"
    if own := row.adjusted:
        line += f", or {own.win_rate:.1%} without luck ({own.low:.1%} to {own.high:.1%})"
    return f"{line}, with {row.strikes:,} strike(s)." if row.strikes else f"{line}."
