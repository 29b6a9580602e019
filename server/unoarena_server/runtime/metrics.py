"""Every Prometheus metric. No label names a bot, match or game, so the series are fixed."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from unoarena.rules import VARIANTS
from unoarena_server.runtime.settings import Queue

STRIKE_REASONS = ("late", "illegal", "error")

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


def variant_label(key: str) -> str:
    return key if key in VARIANTS else "custom"


def _counter(
    registry: CollectorRegistry, name: str, text: str, label: str, values: Iterable[str]
) -> Counter:
    counter = Counter(name, text, [label], registry=registry)
    # Made now, or rate() would miss each one's first rise.
    for value in values:
        counter.labels(value)
    return counter


class _BatchHistogram(Collector):
    """A histogram that counts a whole batch of decisions in one step."""

    def __init__(self, name: str, text: str, bounds: Iterable[float]) -> None:
        self._name, self._text, self._bounds = name, text, list(bounds)
        self._counts = [0] * (len(self._bounds) + 1)
        self._sum = 0.0

    def observe(self, seconds: float, count: int) -> None:
        self._counts[bisect_left(self._bounds, seconds)] += count
        self._sum += seconds * count

    def collect(self) -> Iterable[Metric]:
        labels = [*(str(float(bound)) for bound in self._bounds), "+Inf"]
        buckets = list(zip(labels, accumulate(self._counts), strict=True))
        yield HistogramMetricFamily(self._name, self._text, buckets=buckets, sum_value=self._sum)


class ArbiterMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.latency = _BatchHistogram(
            "unoarena_decision_latency_seconds",
            "Time on the clock for a decision; answers that arrive together share theirs.",
            (0.00001, 0.000025, 0.00005, 0.0001, 0.00025, 0.0005, *_SECONDS),
        )
        registry.register(self.latency)
        self.lag = Histogram(
            "unoarena_arbiter_lag_seconds",
            "How late the arbiter's own timer ran. Bots' clocks stop meanwhile.",
            buckets=_SECONDS,
            registry=registry,
        )
        self.bots_online = Gauge(
            "unoarena_bots_online", "Versions connected to this arbiter.", registry=registry
        )
        self.streams = Gauge("unoarena_streams", "Open streams of bots.", registry=registry)
        self.games_in_flight = Gauge(
            "unoarena_games_in_flight", "Games being played.", registry=registry
        )


class WorkerMetrics:
    """Results are counted once they are committed, so that they agree with SQL."""

    def __init__(self, registry: CollectorRegistry) -> None:
        variants = ("variant", (*VARIANTS, "custom"))
        reasons = ("reason", STRIKE_REASONS)
        self.games = _counter(registry, "unoarena_games", "Games committed.", *variants)
        self.decisions = _counter(
            registry, "unoarena_decisions", "Decisions in committed games.", *variants
        )
        self.strikes = _counter(registry, "unoarena_strikes", "Strikes committed.", *reasons)
        self.forfeits = _counter(
            registry, "unoarena_forfeits", "Games forfeited, by their third strike.", *reasons
        )
        self.walkovers = Counter(
            "unoarena_walkovers", "Games not played because a bot was absent.", registry=registry
        )
        self.luck_games = Counter(
            "unoarena_measured_games", "Games whose luck was measured.", registry=registry
        )
        self.queue_wait = Histogram(
            "unoarena_queue_wait_seconds",
            "Time from a match being queued to its lease.",
            buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 60, 300, 900, 3600),
            registry=registry,
        )
        self.commit = Histogram(
            "unoarena_commit_seconds",
            "Time to commit a batch of games.",
            buckets=_SECONDS,
            registry=registry,
        )
        self.tasks = Counter(
            "unoarena_tasks", "Tasks that ended.", ["queue", "outcome"], registry=registry
        )
        self.task_seconds = Histogram(
            "unoarena_task_seconds",
            "Time that a task ran.",
            ["queue"],
            buckets=(*_SECONDS, 30, 60, 120, 360),
            registry=registry,
        )
        for queue in Queue:
            self.task_seconds.labels(queue)
            for outcome in ("succeeded", "retried", "failed"):
                self.tasks.labels(queue, outcome)
        self.sandboxes = Gauge(
            "unoarena_sandboxes", "Sandboxes that matches are using.", registry=registry
        )
        self.sandbox_failures = Counter(
            "unoarena_sandbox_failures", "Sandboxes that ended by themselves.", registry=registry
        )
