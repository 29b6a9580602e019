"""Why a tournament waits or has stopped. These are stored, so a value never changes.

`tournaments/lifecycle/wording.py` puts them into words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class WaitReason(StrEnum):
    EARLIER_RUN = "earlier-run"
    TRIALS = "trials"
    SEEDS = "seeds"
    ABSENT_BOTS = "absent-bots"
    SLOW_BOT = "slow-bot"
    RESUME = "resume"
    HOUSE_BOTS = "house-bots"
    SANDBOX = "sandbox"
    PROCESS = "process"
    NO_WORKER = "no-worker"
    FREE_WORKER = "free-worker"
    BUSY_BOTS = "busy-bots"
    LONG_GAMES = "long-games"
    RATINGS = "ratings"
    DATABASE = "database"
    BUILD = "build"
    UNEQUIPPED = "unequipped"
    UNBUILDABLE = "unbuildable"
    OTHER_TOURNAMENTS = "other-tournaments"
    MORE_BOTS = "more-bots"
    LUCK = "luck"


@dataclass(frozen=True)
class Wait:
    reason: WaitReason
    names: Sequence[str] = ()
    """What it waits for: bots, a tournament, a role, a queue, or the kind of an outage."""
    milliseconds: int = 0
    """What a slow bot takes for a decision."""
    detail: str = ""
    """An error's own text. It can name the operator's files, so it is not for the public."""

    @property
    def needs_operator(self) -> bool:
        return self.reason in (
            WaitReason.HOUSE_BOTS,
            WaitReason.SANDBOX,
            WaitReason.PROCESS,
            WaitReason.NO_WORKER,
            WaitReason.DATABASE,
            WaitReason.UNEQUIPPED,
            WaitReason.UNBUILDABLE,
        )


class StopReason(StrEnum):
    COULD_NOT_START = "could-not-start"
    COULD_NOT_PAIR = "could-not-pair"
    TRIAL_FAILED = "trial-failed"
    ABANDONED = "abandoned"
    MATCH_KEEPS_FAILING = "match-keeps-failing"
    UPKEEP_KEEPS_FAILING = "upkeep-keeps-failing"


@dataclass(frozen=True)
class Stop:
    """Why the arena itself cancelled or paused a tournament."""

    reason: StopReason
    match: int = 0
    failures: int = 0
    detail: str = ""
    """An error's own text. It can name a roster's groups, so it is not for the public."""
