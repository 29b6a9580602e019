"""Plays the games of a search, and then those that confirm its choice."""

import dataclasses
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Final

from unoarena._authoring import settings
from unoarena._authoring.duel import processes
from unoarena._authoring.duel.entrants import Lineup, distinct_names
from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.referee import Outcome, Referee
from unoarena._authoring.duel.statistics import Estimate, difference, share
from unoarena._authoring.tuning import parameters
from unoarena._authoring.tuning.spsa import Spsa
from unoarena.errors import UnoArenaError

_STEPS: Final = 100
_STEPS_A_PARAMETER: Final = 30
_FEWEST_DEALS_A_STEP: Final = 5


@dataclass(frozen=True)
class Showing:
    """How one setting did."""

    win_rate: Estimate
    strikes: int


@dataclass(frozen=True)
class Confirmation:
    games: int
    """For each of the two."""
    default: Showing
    tuned: Showing
    gain: Estimate
    """In win rate."""

    @property
    def real(self) -> bool:
        return self.gain.low > 0


class Tuner:
    """Every game follows from the seed, so the number of processes changes nothing."""

    def __init__(
        self,
        spec: str,
        ranges: Sequence[str],
        rivals: Sequence[str],
        plans: Sequence[Plan],
        jobs: int,
    ) -> None:
        """There is a plan for each variant. Their seeds are those of the confirmation."""
        self.spec = spec
        self.rivals = rivals
        self.plans = plans
        self.searched = 0
        """How many games the search has played."""
        self.mattered = False
        """Whether two settings have ever had different results on a deal."""
        self.on_outcome: Callable[[Outcome, Plan, Sequence[str]], None] = lambda *_: None
        """Is also told the duel: its plan, and the bots."""
        self._bot, self._fixed = settings.split(spec)
        self._lineup, self._trying = Lineup(), Lineup()
        self._pool = processes.Pool(jobs) if jobs > 1 else None
        self._entrants = self._lineup.load([spec, *rivals])
        self._name = self._lineup.loaded[spec].name
        self.parameters = parameters.parse(ranges, self._entrants[0].bot)
        self.choice = self._values([each.start for each in self.parameters])
        """The best values so far."""
        # So that an attribute which cannot be set is refused before any game.
        self._trying.load([self.spec_with(self.choice)])

    def warnings(self) -> list[str]:
        return self._lineup.warnings()

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._trying.close()
        self._lineup.close()

    def spec_with(self, values: dict[str, float]) -> str:
        return settings.join(self._bot, self._settings(values))

    @property
    def keeps_defaults(self) -> bool:
        return all(self.choice[each.name] == each.default for each in self.parameters)

    def search_size(self, games: int) -> tuple[int, int]:
        """How many steps about that many games make, and the games of each setting in a step."""
        seats = len(self._entrants)
        deals = games // (2 * seats)
        wanted = max(_STEPS, _STEPS_A_PARAMETER * len(self.parameters))
        steps = max(1, min(wanted, deals // _FEWEST_DEALS_A_STEP))
        return steps, max(1, deals // steps) * seats

    def confirmation_size(self, games: int) -> int:
        """That many games, rounded up to whole deals in each variant."""
        unit = len(self._entrants) * len(self.plans)
        return -(-games // unit) * unit

    def search(self, games: int) -> None:
        steps, each = self.search_size(games)
        rng = Random(f"search {self.plans[0].seed}")
        starts, grains = zip(*((p.start, p.grain) for p in self.parameters), strict=True)
        spsa = Spsa(starts, grains, steps, rng)
        for step in range(steps):
            # Both settings get the same deals, so most of their luck cancels.
            plan = self.plans[step % len(self.plans)]
            plan = dataclasses.replace(plan, seed=rng.getrandbits(63), games=each)
            first, second = (self._play(self._values(point), [plan])[0] for point in spsa.ask())
            self.searched += 2 * each
            self.mattered |= first != second
            spsa.tell(sum(first) - sum(second))
            self.choice = self._values(spsa.best)

    def confirm(self, games: int) -> Confirmation:
        """The search kept what was lucky on its own deals, so only others can measure a gain."""
        games, seats = self.confirmation_size(games), len(self._entrants)
        plans = [dataclasses.replace(plan, games=games // len(self.plans)) for plan in self.plans]
        played = [self._play(values, plans) for values in ({}, self.choice)]
        default, tuned = (
            Showing(share(Counter((won, seats) for won in wins)), strikes)
            for wins, strikes in played
        )
        leads = Counter(map(operator.sub, played[1][0], played[0][0]))
        return Confirmation(games, default, tuned, difference(leads, seats))

    def _values(self, point: Sequence[float]) -> dict[str, float]:
        return {each.name: each.value(at) for each, at in zip(self.parameters, point, strict=True)}

    def _settings(self, values: dict[str, float]) -> settings.Settings:
        return {**self._fixed, **{name: repr(value) for name, value in values.items()}}

    def _play(self, values: dict[str, float], plans: Sequence[Plan]) -> tuple[bytearray, int]:
        """The bot's wins on each deal, and its strikes."""
        specs = [self.spec_with(values), *self.rivals]
        label = settings.join(self._name, self._settings(values))
        names = (label, *distinct_names(self._entrants)[1:])
        wins, strikes = bytearray(), 0
        for plan in (dataclasses.replace(plan, names=names) for plan in plans):
            try:
                for outcome in self._outcomes(plan, specs):
                    if (outcome.number - 1) % len(names) == 0:
                        wins.append(0)
                    wins[-1] += outcome.winner == 0
                    strikes += sum(strike.entrant == 0 for strike in outcome.strikes)
                    self.on_outcome(outcome, plan, specs)
            except UnoArenaError as error:
                raise UnoArenaError(f"While trying {specs[0]}: {error}") from error
        return wins, strikes

    def _outcomes(self, plan: Plan, specs: Sequence[str]) -> Iterator[Outcome]:
        bots = [entrant.bot for entrant in self._entrants]
        if self._pool:
            # This referee plays nothing. It knows which games must be played together.
            return self._pool.play(Referee(plan, bots), specs)
        # Each setting is loaded anew, as a duel would load it, since `setup` may build on it.
        bots[0] = self._trying.load(specs[:1])[0].bot
        return processes.play_here(Referee(plan, bots), range(1, plan.games + 1))
