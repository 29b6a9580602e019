"""Keeping an upload's clocks to its own time, as samples of its sandbox come in."""

from math import fsum
from typing import Final

from unoarena_server.arbiter.own_time import SAMPLE_EVERY, Samples, Span, Stopwatch
from unoarena_server.arbiter.state import Link, Presence, Seat, Stream

# A longer wait for a sample is an outage, or is made good when the sample comes.
_MOST_ESTIMATED: Final = 2 * SAMPLE_EVERY


def ask(presence: Presence, samples: Samples, link: Link, now: float) -> None:
    samples.ask(now)
    link.to_measure.add(presence.sandbox)
    link.wake()


def confirmed(stream: Stream, decision: int) -> float:
    """The own time that samples have shown a decision to have taken."""
    watch = stream.stopwatch
    return watch.own if watch is not None and watch.decision == decision else 0.0


def estimate(stream: Stream, samples: Samples, seat: Seat, seconds: float) -> float:
    """The own time of a decision that ends between samples. The next one corrects the charge."""
    known = confirmed(stream, seat.asked)
    unsampled = min(max(0.0, seconds - known), _MOST_ESTIMATED)
    stream.presence.estimated.append((seat, unsampled))
    return known + unsampled * samples.rate


def account(presence: Presence, samples: Samples, span: Span, now: float) -> None:
    """Take the span's waits off the bot's clocks, and settle what was charged by estimate."""
    on_clock = [(stream, _unsampled(stream, now)) for stream in presence.live() if stream.pending]
    busy = fsum([seconds for _, seconds in presence.estimated] + [s for _, s in on_clock])
    rate = span.used(busy) / busy if busy > 0 else samples.rate
    for seat, seconds in presence.estimated:
        seat.adjust(seconds * (rate - samples.rate))
    presence.estimated = []

    for stream, seconds in on_clock:
        decision = next(iter(stream.pending))
        watch = stream.stopwatch
        if watch is not None and watch.decision == decision:
            own = span.used(seconds)
        else:
            watch = stream.stopwatch = Stopwatch(decision)
            own = span.surely_used(seconds)
        watch.add(span, seconds, own)
        stream.on_clock_since = now - watch.own
        if stream.pending[decision].asked == decision:
            stream.pending[decision].adjust(seconds * rate - own)

    passed = now - samples.taken_at
    for stream in presence.streams:
        if stream.unheard_since > samples.taken_at:
            stream.unheard_since = max(0.0, now - span.surely_used(now - stream.unheard_since))
        elif stream.unheard_since >= 0:
            stream.unheard_since = max(0.0, stream.unheard_since + passed - span.used(passed))
    samples.taken_at, samples.rate, samples.pace = now, rate, span.own / span.elapsed


def _unsampled(stream: Stream, now: float) -> float:
    return max(0.0, now - stream.on_clock_since - confirmed(stream, next(iter(stream.pending))))
