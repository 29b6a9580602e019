"""How big a tournament is, worked out without pairing it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.tournaments.formats import FORMATS
from unoarena_server.tournaments.formats.ladder import MOST_OPPONENTS
from unoarena_server.tournaments.formats.ladder_ratings import even_games
from unoarena_server.tournaments.spec import Stage, TournamentSpec

MAX_ENTRANTS = 1_000
MAX_MATCHES = 2_000_000
MAX_GAMES_A_MATCH = 1_000_000
MAX_GAMES = 1_000_000_000


@dataclass(frozen=True, slots=True)
class Size:
    """What a tournament plays if nobody is disqualified. A bye is not a match."""

    matches: int
    games: int


def plan_size(spec: TournamentSpec, entrants: int, yardsticks: int) -> Size:
    """The exact size of a tournament, where `entrants` does not count the yardsticks."""
    stages = list(stage_sizes(spec, entrants, yardsticks))
    matches = sum(played for _, _, played in stages)
    games = sum(played * stage.games for stage, _, played in stages)
    for size, limit, what, way_out in (
        (entrants + yardsticks, MAX_ENTRANTS, "entrants", "Split it into several"),
        (max(s.games for s in spec.stages), MAX_GAMES_A_MATCH, "games a match", "Lower games"),
        (matches, MAX_MATCHES, "matches", 'Set tables or groups, or use format = "swiss"'),
        (games, MAX_GAMES, "games", "Lower games, or set tables or groups"),
    ):
        if size > limit:
            raise LimitError(
                f"The tournament is too big: {entrants + yardsticks:,} bots would play"
                f" {matches:,} matches and {games:,} games. It has {size:,} {what},"
                f" and the limit is {limit:,}. {way_out}."
            )
    return Size(matches, games)


def ladder_size(spec: TournamentSpec, entrants: int, yardsticks: int) -> Size:
    """About what it takes to place so many new bots of even strength."""
    players = entrants + yardsticks
    if players > MAX_ENTRANTS:
        raise LimitError(
            f"The ladder has {players:,} entrants, and the limit is {MAX_ENTRANTS:,}. "
            "Split it into several."
        )
    if players < spec.seats or not entrants:
        return Size(0, 0)
    # Each game serves every bot at its table.
    shares = len(spec.variants) * max(1, players / spec.seats)
    tables = math.ceil(min(players - 1, MOST_OPPONENTS) / (spec.seats - 1))
    return Size(
        math.ceil(2 * shares * tables), math.ceil(shares * even_games(spec.precision, spec.seats))
    )


def stage_sizes(
    spec: TournamentSpec, entrants: int, yardsticks: int
) -> Iterator[tuple[Stage, int, int]]:
    """Each stage, with the entrants that reach it and its matches."""
    for stage in spec.stages:
        _check_enough(spec, stage, entrants, yardsticks)
        tables = FORMATS[stage.format].count_tables(stage, spec.seats, entrants, yardsticks)
        yield stage, entrants, tables * len(spec.variants)
        entrants = min(entrants, stage.advance or entrants)


def _check_enough(spec: TournamentSpec, stage: Stage, entrants: int, yardsticks: int) -> None:
    needed = spec.seats - (0 if stage.format == "knockout" else yardsticks)
    shape = f"a {stage.format} at {spec.seats} seats"
    if len(stage.challengers) > 1:
        needed += len(stage.challengers) - 1
        shape += f" with {len(stage.challengers)} challengers"
    if stage.groups > 1:
        shape += f" in {stage.groups} groups"
    needed = max(needed, 1) * stage.groups
    if entrants < needed:
        where = f" in the stage {stage.name!r}" if len(spec.stages) > 1 else ""
        way_out = "Enter more bots" + ("" if stage is spec.stages[0] else ", or raise advance")
        raise InvalidInputError(
            f"Too few entrants{where}: {shape} needs at least {needed}, and has {entrants}."
            f" {way_out}."
        )
