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


UNFINISHED = (TournamentState.SCHEDULED, TournamentState.RUNNING, TournamentState.PAUSED)
OPEN_MATCHES = (MatchState.QUEUED, MatchState.RUNNING)


def progress(state: str, games: int, planned: int) -> str:
    """How much of a tournament some standings rest on."""
    if state == TournamentState.FINISHED:
        return state
    return f"{state} after {games} of {planned} games"
