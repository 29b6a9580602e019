"""The states of tournaments, matches and versions. SQL and the contract hold these words."""

from enum import StrEnum


class TournamentState(StrEnum):
    SCHEDULED = "scheduled"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class MatchState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    VOID = "void"
    """Another match replaces it."""


class VersionState(StrEnum):
    TRIAL = "trial"
    READY = "ready"
    FAILED = "failed"
    REMOVED = "removed"
    """With its author's account. Only its results are left."""


class LadderState(StrEnum):
    """Of a version on a ladder."""

    PLACING = "placing"
    SETTLED = "settled"
    OFFLINE = "offline"
    """It needs more games, and cannot play now."""
    OVER_BUDGET = "over-budget"
    """It needs more games, and its author has had the day's."""
    LEFT = "left"


UNFINISHED = (TournamentState.SCHEDULED, TournamentState.RUNNING, TournamentState.PAUSED)
OPEN_MATCHES = (MatchState.QUEUED, MatchState.RUNNING)


def progress(state: str, games: int, planned: int) -> str:
    """How much of a tournament some standings rest on."""
    if state == TournamentState.FINISHED:
        return state
    return f"{state} after {games} of {planned} games"
