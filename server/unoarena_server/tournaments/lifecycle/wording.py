"""Why a tournament waits or has stopped, in words. `public` leaves out errors' own text."""

from datetime import datetime
from zoneinfo import ZoneInfo

from unoarena._core.text import some
from unoarena_server.store.models import Tournament
from unoarena_server.store.outages import Outage
from unoarena_server.store.reasons import Stop, StopReason, Wait, WaitReason

_MOST_NAMED = 5

_WAITS = {
    WaitReason.EARLIER_RUN: "{names} to end",
    WaitReason.TRIALS: "the trials of {names}",
    WaitReason.SEEDS: "the standings of {names}, which give the seeds",
    WaitReason.ABSENT_BOTS: "{names} to connect",
    WaitReason.SLOW_BOT: "{names}, which takes {milliseconds} ms a decision",
    WaitReason.RESUME: "an organiser to resume it",
    WaitReason.HOUSE_BOTS: "the operator: the house bot {names} is not running",
    WaitReason.SANDBOX: "the operator: no worker can run uploads",
    WaitReason.PROCESS: "the operator: no {names} is running",
    WaitReason.NO_WORKER: "the operator: no worker is taking tasks from the {names} queue",
    WaitReason.FREE_WORKER: "a worker with room for it on the {names} queue",
    WaitReason.BUSY_BOTS: "its bots to finish their games in other tournaments",
    WaitReason.LONG_GAMES: "the long games of {names}",
    WaitReason.BUILD: "{names} to be built",
    WaitReason.UNEQUIPPED: "the operator: a worker that has {names}",
    WaitReason.UNBUILDABLE: "the operator: {names} no longer builds. `unoarena bot logs` says why",
    WaitReason.OTHER_TOURNAMENTS: "a scheduled tournament, which plays first",
    WaitReason.MORE_BOTS: "enough bots to fill a table",
    WaitReason.RATINGS: "its ratings to be fitted",
    WaitReason.LUCK: "the luck of its games to be measured",
}

_OUTAGES = {
    Outage.UNREACHABLE: "the database cannot be written",
    Outage.DISK: "the database's disk is full, or cannot be written",
    Outage.LOCKED: "the database is locked",
    Outage.DAMAGED: "the database is damaged",
}

_KEEPS_FAILING = "{failures} times in a row on the arena's side. The operator's log says why."
_STOPS = {
    StopReason.COULD_NOT_START: "It could not start.",
    StopReason.COULD_NOT_PAIR: "It could not be paired.",
    StopReason.TRIAL_FAILED: "The version failed its trial.",
    StopReason.ABANDONED: "Its person did not move in time.",
    StopReason.MATCH_KEEPS_FAILING: "Paused because match {match} failed " + _KEEPS_FAILING,
    StopReason.UPKEEP_KEEPS_FAILING: "Paused because its next step failed " + _KEEPS_FAILING,
}


def waiting_for(wait: Wait | None, *, public: bool = False) -> str:
    """The words that follow "waiting for"."""
    if wait is None:
        return ""
    if wait.reason is WaitReason.DATABASE:
        return f"the operator: {_OUTAGES[Outage(wait.names[0])]}"
    names = some(wait.names, _MOST_NAMED)
    words = _WAITS[wait.reason].format(names=names, milliseconds=wait.milliseconds)
    return f"{words}. {wait.detail}" if wait.detail and not public else words


def stopped(stop: Stop, *, public: bool = False) -> str:
    words = _STOPS[stop.reason].format(match=stop.match, failures=stop.failures)
    if not stop.detail:
        return words
    return f"{words} {'`unoarena tournament show` says why.' if public else stop.detail}"


def note(tournament: Tournament, *, public: bool = False) -> str:
    return stopped(tournament.stop, public=public) if tournament.stop else tournament.note


def local(time: datetime, zone: str) -> str:
    return f"{time.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S %Z}"
