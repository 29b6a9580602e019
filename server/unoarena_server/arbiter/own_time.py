"""An upload's own time: what it ran or slept, and not what it waited for a core.

Its worker measures the sandbox when asked. Each sample tells how the span since the one before
was spent, but not in which order. So a time bank pays a fair share of the span, and a strike
rests only on what the decision must have used.
"""

from typing import Final

from unoarena_server.internal.v1 import referee_pb2 as pb

SAMPLE_EVERY: Final = 0.5

# A slow decision is sampled a few times, or parallel threads would finish it unseen.
_SAMPLES_A_DECISION: Final = 4
_SHORTEST_STEP: Final = 0.1
# A starved bot may get a core at any moment.
_LEAST_PACE: Final = 0.25


class Span:
    """Seconds from one sample to the next, by the worker's clock."""

    def __init__(self, elapsed: float, ran: float, beside: float, slept: float) -> None:
        self.elapsed = elapsed
        self.ran = ran
        self.beside = beside
        self.own = ran + slept
        self.waited = max(0.0, elapsed - self.own)

    def used(self, seconds: float) -> float:
        """The own time in these seconds on the clock, if the bot did nothing at other times."""
        return max(min(self.ran, seconds + self.beside), min(self.own, seconds - self.waited))

    def surely_used(self, seconds: float) -> float:
        """The own time in the span's last seconds, if the bot was as busy as can be before."""
        cores = max(1.0, self.ran / self.elapsed)
        before = max(0.0, self.elapsed - seconds)
        return max(0.0, min(self.own - before * cores, seconds * cores))


class Stopwatch:
    """What samples have shown of the decision that is on a stream's clock."""

    def __init__(self, decision: int) -> None:
        self.decision = decision
        self.own = 0.0
        self.ran = 0.0
        self.waited = 0.0

    def add(self, span: Span, seconds: float, own: float) -> None:
        self.own += own
        self.ran += min(own, span.ran)
        self.waited += max(0.0, seconds - own)

    def describe(self) -> str:
        return (
            f"It ran for {self.ran * 1000:.0f} ms, slept for {(self.own - self.ran) * 1000:.0f} ms"
            f" and waited {self.waited * 1000:.0f} ms for a core, which is not charged."
        )


class Samples:
    """One sandbox's latest sample, and when to ask for the next."""

    def __init__(self, now: float) -> None:
        self.taken_at = now
        self.pace = 1.0
        """Own seconds for each second of the latest span."""
        self.rate = 1.0
        """Own seconds for each second on the clock, in the latest span that had any."""
        self._latest = pb.Usage()
        self._asked_at = now
        self._awaited = False
        self._playing = False

    def wanted(self, now: float) -> bool:
        return now - self._asked_at >= SAMPLE_EVERY

    def wanted_for(self, unsampled: float, left: float, allowed: float) -> bool:
        """Whether a decision needs one now. `left` is the own time that it still had."""
        step = min(left, max(_SHORTEST_STEP, allowed / _SAMPLES_A_DECISION))
        return not self._awaited and unsampled * max(_LEAST_PACE, self.pace) > step

    def ask(self, now: float) -> None:
        self._asked_at, self._awaited = now, True

    def take(self, usage: pb.Usage, connected: bool, now: float) -> Span | None:
        """None if the sample tells nothing new."""
        self._awaited = False
        if not usage.run:
            # Without its sandbox, the worker has no waits to tell of.
            passed = now - self.taken_at
            return Span(passed, 0.0, 0.0, passed) if passed > 0 else None
        if usage.run != self._latest.run:
            self._latest, self._playing = pb.Usage(), False
        latest = self._latest
        if usage.elapsed <= latest.elapsed:
            return None
        # What ran beside the bot while it started was not thinking.
        beside = usage.beside - latest.beside if self._playing else 0.0
        self._latest, self._playing = usage, self._playing or connected
        elapsed = usage.elapsed - latest.elapsed
        return Span(elapsed, usage.ran - latest.ran, beside, usage.slept - latest.slept)
