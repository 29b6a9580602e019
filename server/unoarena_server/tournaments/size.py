"""How big a tournament is, worked out without pairing it."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

from unoarena.errors import InvalidInputError, LimitError
from unoarena_server.tournaments.model import Stage, TournamentSpec

MAX_ENTRANTS = 1_000
MAX_MATCHES = 2_000_000
MAX_GAMES_A_MATCH = 1_000_000
MAX_GAMES = 1_000_000_000
DEFAULT_TABLES = 60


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


def stage_sizes(
    spec: TournamentSpec, entrants: int, yardsticks: int
) -> Iterator[tuple[Stage, int, int]]:
    """Each stage, with the entrants that reach it and its matches."""
    for stage in spec.stages:
        _check_enough(spec, stage, entrants, yardsticks)
        tables = _count_tables(stage, spec.seats, entrants, yardsticks)
        yield stage, entrants, tables * len(spec.variants)
        entrants = min(entrants, stage.advance or entrants)


def sampled_tables(stage: Stage, seats: int, possible: int) -> int | None:
    """How many of its `possible` tables a bot plays, or None when it plays them all."""
    most = stage.tables or (DEFAULT_TABLES if seats > 2 else possible)
    return most if possible > most else None


def round_robin_sample(stage: Stage, seats: int, players: int) -> int | None:
    """How many tables a group's sample has, or None when the group plays every table."""
    each = sampled_tables(stage, seats, comb(players - 1, seats - 1))
    return None if each is None else -(-players * each // seats)


def swiss_legs(stage: Stage, players: int) -> int:
    """The stage's legs: unless it says, as many as a two-seat knockout would have."""
    return stage.legs or (players - 1).bit_length()


def _count_tables(stage: Stage, seats: int, entrants: int, yardsticks: int) -> int:
    players = entrants + yardsticks
    match stage.format:
        case "round-robin":
            size, larger = divmod(entrants, stage.groups)
            return sum(
                round_robin_sample(stage, seats, group)
                or comb(group, seats) - comb(yardsticks, seats)
                for group in (size + yardsticks + (at < larger) for at in range(stage.groups))
            )
        case "gauntlet":
            challengers = len(stage.challengers) or 1
            possible = comb(players - challengers, seats - 1)
            return challengers * (sampled_tables(stage, seats, possible) or possible)
        case "swiss":
            return swiss_legs(stage, players) * (players // seats)
        case "knockout":
            return -(-(entrants - 1) // (seats - 1))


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
