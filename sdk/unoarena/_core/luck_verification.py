"""Measuring a tournament's luck again, and checking the stored figures against that."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from unoarena._core.cores import usable_cores
from unoarena._core.game_log import GameLog
from unoarena._core.luck import METHOD, LuckSum, millionths, ranks_without_luck, square
from unoarena._core.states import MatchState, TournamentState
from unoarena.errors import LogError
from unoarena.records import Match, Standing, StoredGame, Tournament

Measure = Callable[[GameLog], Sequence[float]]

_AT_ONCE = 200


class LuckCheck:
    def __init__(self, tournament: Tournament, measure: Measure) -> None:
        self._tournament, self._measure = tournament, measure
        finished = tournament.state == TournamentState.FINISHED and not tournament.ladder
        self._is_final = finished and ranks_without_luck(tournament)
        self._sums: dict[tuple[int, str], list[int]] = defaultdict(lambda: [0, 0])
        self._unknown: set[int] = set()

    def remeasured(self, games: Iterable[StoredGame]) -> Iterator[tuple[StoredGame, str]]:
        """Each with what is wrong with its luck, if anything. It uses every core."""
        left = iter(games)
        with ThreadPoolExecutor(usable_cores()) as pool:
            while some := list(islice(left, _AT_ONCE)):
                yield from zip(some, pool.map(self._fault, some), strict=True)

    def _fault(self, game: StoredGame) -> str:
        if not (game.luck and game.log):
            missing = game.log and self._is_final
            return f"Game {game.id}: its luck was never measured." if missing else ""
        if game.luck_method != METHOD:
            return (
                f"Game {game.id}: its luck was measured by method {game.luck_method}, and this "
                f"SDK has method {METHOD}. Install the arena's release to check it."
            )
        try:
            same = tuple(self._measure(GameLog.from_bytes(game.log))) == game.luck
        except LogError as error:
            return f"Game {game.id}: {error}"
        return "" if same else f"Game {game.id}: its stored luck is not what its log gives."

    def add(self, game: StoredGame, match: Match) -> None:
        if int(game.id.partition("-")[2]) > match.measured_games or not game.luck:
            return
        if not game.log:
            self._unknown.add(match.id)
            return
        for bot, luck in zip(GameLog.from_bytes(game.log).bots, game.luck, strict=False):
            sums = self._sums[match.id, bot]
            sums[0] += millionths(luck)
            sums[1] += square(bot == game.winner, millionths(luck))

    def problems(self, matches: Mapping[int, Match]) -> Iterator[str]:
        """With the matches' sums, and with the standings once those have stopped changing."""
        for match in (each for each in matches.values() if each.id not in self._unknown):
            stored: dict[str, int] = defaultdict(int)
            for bot, luck in zip(match.bots, match.luck, strict=False):
                stored[bot] += millionths(luck)
            if any(stored[bot] != self._sums[match.id, bot][0] for bot in match.bots):
                yield f"Match {match.id}: its stored luck is not that of its games."
        if self._is_final and not self._unknown:
            by_bot = defaultdict(list)
            for match in (each for each in matches.values() if each.state != MatchState.VOID):
                for bot in match.bots:
                    by_bot[bot].append(match)
            for row in self._tournament.standings:
                name = f"{row.bot}@{row.version}"
                if not self._agrees(row, name, by_bot[name]):
                    yield f"{name}: its luck-adjusted win rate does not follow from its games."

    def _agrees(self, row: Standing, name: str, matches: Iterable[Match]) -> bool:
        luck, worth, played = LuckSum(), 0, 0
        for match in (each for each in matches if each.counted or row.disqualified):
            seats, wins = len(match.bots), match.wins[match.bots.index(name)]
            luck.add(seats, match.games, wins, match.measured_games, *self._sums[match.id, name])
            worth, played = worth + seats * wins, played + match.games
        # An entrant that was granted a new version has games under two names.
        if played != row.games - row.walkovers:
            return True
        came = played + row.walkover_wins
        found = luck.rate(
            worth, self._tournament.seats, played, came / max(1, came + row.walkovers)
        )
        if found is None or row.adjusted is None:
            return found == row.adjusted
        pairs = zip(vars(found).values(), vars(row.adjusted).values(), strict=True)
        return all(math.isclose(ours, theirs, abs_tol=1e-9) for ours, theirs in pairs)
