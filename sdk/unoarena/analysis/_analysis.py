"""Why a bot loses: its habits, what its decisions cost, and the worst of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev
from typing import Final

from unoarena._core.confidence import Z95
from unoarena._core.game_log import GameLog
from unoarena._core.seats import seats_of
from unoarena.analysis._costs import KINDS, kind_of
from unoarena.analysis._examples import Examples
from unoarena.analysis._habits import HABITS, Habits, habits_in
from unoarena.analysis._judge import Judge, doubts
from unoarena.analysis._report import Analysis, Cost, Habit
from unoarena.bots import Champion
from unoarena.rules import Game
from unoarena.sim._arguments import counted

MAX_EXAMPLES: Final = 50

_CHAMPIONS_SEATS: Final = 400
"""Its habits are from rounds that fill about so many seats."""
_FEWEST_GAMES: Final = 20
"""Below this, an interval from the games' spread is not to be trusted."""

Progress = Callable[[str, int, int], object]


def analyse(
    games: Iterable[GameLog], bot: str, *, examples: int = 3, on_progress: Progress | None = None
) -> Analysis:
    """Analyse the games in which a bot sat. It may be named without its owner or version.

    `on_progress` is given the name of a stage, and how many of how many games that has done.
    """
    examples = counted(examples, "examples", MAX_EXAMPLES, least=0)
    update = on_progress or (lambda *_: None)
    name, seats = seats_of(bot, games)
    shown, by_bot = [], defaultdict[str, Habits](Habits)
    for done, (log, _) in enumerate(seats, 1):
        shown.append(habits_in(log))
        for other, habits in zip(log.bots, shown[-1], strict=True):
            by_bot[other].add(habits)
        update("Counting habits", done, len(seats))

    costs: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(seats))
    counts, worst = Counter[str](), Examples()
    for number, ((log, seat), here) in enumerate(zip(seats, shown, strict=True)):
        # Without this game's own, which would give away its hidden cards.
        others = [by_bot[other].without(own) for other, own in zip(log.bots, here, strict=True)]
        judge = Judge(log, seat, others)
        for doubt in doubts(log, {seat: judge}, number):
            kind = kind_of(doubt.played, doubt.proposed)
            costs[kind][number] += doubt.cost
            counts[kind] += 1
            worst.consider(doubt, kind, log, judge)
        update("Judging decisions", number + 1, len(seats))

    found = sorted((_cost(k, costs[k], counts[k]) for k in costs), key=lambda each: -each.cost)
    return Analysis(
        bot=name,
        games=len(seats),
        wins=sum(log.winner == seat for log, seat in seats),
        habits=_habits(seats, shown, _champions_habits([log for log, _ in seats], update)),
        costs=tuple(found),
        examples=worst.best([each.kind for each in found if each.cost > 0], examples),
    )


def _cost(kind: str, by_game: Sequence[float], count: int) -> Cost:
    games, cost, (title, advice) = len(by_game), fmean(by_game), KINDS[kind]
    margin = Z95 * stdev(by_game) / math.sqrt(games) if games > 1 else 1.0
    sentence = ""
    if cost > margin and games >= _FEWEST_GAMES:
        often = (
            f"{count / games:.1f} times a game"
            if count >= games / 2
            else f"in one game of {games / count:.0f}"
        )
        sentence = (
            f"{title} costs about {100 * cost:.1f} wins in 100 games, and happens {often}. {advice}"
        )
    return Cost(kind, title, cost, cost - margin, cost + margin, count / games, sentence)


def _habits(
    seats: Sequence[tuple[GameLog, int]], shown: Sequence[list[Habits]], champion: Habits
) -> tuple[Habit, ...]:
    own, opponents = Habits(), Habits()
    for (_, seat), here in zip(seats, shown, strict=True):
        for at, habits in enumerate(here):
            (own if at == seat else opponents).add(habits)
    return tuple(
        Habit(name, text, own.chances[name], *(x.share(name) for x in (own, opponents, champion)))
        for name, text in HABITS.items()
    )


def _champions_habits(logs: Sequence[GameLog], update: Progress) -> Habits:
    """In single rounds with the same variants and seats."""
    found = Habits()
    rounds = min(len(logs), _CHAMPIONS_SEATS // len(logs[0].bots))
    for number in range(rounds):
        like = logs[number * len(logs) // rounds]
        game, bots = (
            Game(like.variant, len(like.bots), seed=number),
            [Champion() for _ in like.bots],
        )
        while not game.over:
            game.apply(bots[game.seat].decide(game.view(game.seat)))
        for habits in habits_in(GameLog.from_game(game, like.bots)):
            found.add(habits)
        update("Playing champion, to compare", number + 1, rounds)
    return found
