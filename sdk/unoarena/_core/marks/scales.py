"""The scales that turn one entry's results into a mark, with the reason for it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

from unoarena._core.confidence import Z95
from unoarena.errors import InvalidInputError
from unoarena.records import Match, Standing, Tournament


class Verdict(NamedTuple):
    mark: float | None
    reason: str
    """A word to sort and count by. Empty for a mark from the scale."""
    note: str


class Scale(Protocol):
    def judge(self, entry: Standing) -> Verdict: ...


def check_marks(marks: Iterable[float]) -> None:
    for mark in marks:
        if not (math.isfinite(mark) and mark >= 0):
            raise InvalidInputError(f"A mark must be a number from 0 up, not {mark:g}.")


def version_of(entry: Standing) -> str:
    return f"{entry.bot}@{entry.version}"


class Bands:
    """Marks by the least win rate, in per cent, that earns each."""

    def __init__(
        self, bands: Mapping[float, float], below: float, without_luck: bool = False
    ) -> None:
        self._without_luck = without_luck
        for least in bands:
            if not 0 <= least <= 100 or 0 < least < 1:
                raise InvalidInputError(
                    f"A band starts at a win rate in per cent, such as 55, not at {least:g}."
                )
        self._bands, self._below = sorted(bands.items()), below
        for (_, lower), (least, mark) in pairwise([(0, below), *self._bands]):
            if mark < lower:
                raise InvalidInputError(
                    f"The band from {least:g}% gives {mark:g}, but a lower win rate gives "
                    f"{lower:g}. Write each band as PERCENT=MARK."
                )

    def judge(self, entry: Standing) -> Verdict:
        adjusted = entry.adjusted if self._without_luck else None
        rate, kind = round((adjusted or entry).win_rate * 100, 9), "luck-adjusted " * bool(adjusted)
        # Rounded down, or 54.96% would be shown as reaching a band that it misses.
        note = (
            f"{version_of(entry)} has a {kind}win rate of "
            f"{math.floor(round(rate * 10, 6)) / 10:g}% "
            f"in {entry.games:,} games"
        )
        if entry.walkovers:
            note += f", of which it missed {entry.walkovers:,}"
        for least, mark in reversed(self._bands):
            if rate >= least:
                return Verdict(mark, "", f"{note}: the band from {least:g}%.")
        return Verdict(self._below, "below-scale", f"{note}: below {self._bands[0][0]:g}%.")


@dataclass(frozen=True, slots=True)
class _Evidence:
    shown: bool
    words: str


class Yardsticks:
    """Marks by the bots that an entry is shown to beat, at 95%. It earns the highest of them."""

    def __init__(
        self,
        tournament: Tournament,
        matches: Iterable[Match],
        beats: Mapping[str, float],
        below: float,
    ) -> None:
        entries = {each.bot: each for each in tournament.standings if not each.disqualified}
        self._ladder, self._below = tournament.ladder, below
        self._steps: list[tuple[Standing, float]] = []
        for name, mark in sorted(beats.items(), key=lambda step: -step[1]):
            if name not in entries:
                house = ", ".join(bot for bot in entries if "/" not in bot)
                raise InvalidInputError(
                    f"{name[:80]!r} did not play in {tournament.name}, so it is no yardstick. "
                    + (f"These house bots did: {house}." if house else "No house bot did.")
                )
            if mark < below:
                raise InvalidInputError(
                    f"Beating {name} gives {mark:g}, but beating nothing gives {below:g}."
                )
            self._steps.append((entries[name], mark))
        self._won: Counter[tuple[str, str]] = Counter()
        self._lost: Counter[tuple[str, str]] = Counter()
        for match in matches:
            if match.counted:
                self._count(match, beats)

    def _count(self, match: Match, beats: Mapping[str, float]) -> None:
        seats = [(v.partition("@")[0], v, n) for v, n in zip(match.bots, match.wins, strict=True)]
        for yardstick, _, its_wins in (seat for seat in seats if seat[0] in beats):
            for bot, version, wins in seats:
                # Missed games are lost, or a bot could leave whenever luck had put it ahead.
                missed = match.walkovers if version in match.absent else 0
                self._won[bot, yardstick] += wins
                self._lost[bot, yardstick] += its_wins + math.ceil(missed / (len(seats) - 1))

    def judge(self, entry: Standing) -> Verdict:
        mark, reason, findings = self._below, "below-scale", list[str]()
        unmet = False
        for yardstick, worth in self._steps:
            found = (_by_elo if self._ladder else self._head_to_head)(entry, yardstick)
            if found is None:
                unmet = True
                findings.append(f"has no games to compare it with {yardstick.bot}")
                continue
            verb = "is shown to beat" if found.shown else "is not shown to beat"
            findings.append(f"{verb} {yardstick.bot} ({found.words})")
            if found.shown:
                mark, reason = worth, ""
                break
        note = f"{version_of(entry)} {', and '.join(reversed(findings))}."
        return Verdict(mark, "not-met" if unmet else reason, note)

    def _head_to_head(self, entry: Standing, yardstick: Standing) -> _Evidence | None:
        won, lost = (games[entry.bot, yardstick.bot] for games in (self._won, self._lost))
        # The same as the 95% Wilson interval of won / (won + lost) lying above a half.
        shown = won - lost > Z95 * math.sqrt(won + lost)
        return _Evidence(shown, f"{won:,} games to {lost:,}") if won + lost else None


def _by_elo(entry: Standing, yardstick: Standing) -> _Evidence | None:
    if entry.elo_low is None or yardstick.elo_high is None:
        return None
    return _Evidence(
        entry.elo_low > yardstick.elo_high,
        f"Elo {entry.elo_low:.0f} to {entry.elo_high:.0f}, "
        f"against {yardstick.elo_low:.0f} to {yardstick.elo_high:.0f}",
    )
