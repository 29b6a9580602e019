"""Checking a tournament's logs against the rules, and its results against the logs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from unoarena._core.game_log import GameLog
from unoarena._core.luck_verification import LuckCheck
from unoarena._core.states import MatchState
from unoarena.errors import LogError
from unoarena.records import Match, StoredGame

_MOST_LISTED = 10


def verify_games(
    matches: Iterable[Match],
    games: Iterable[StoredGame],
    on_progress: Callable[[int], object] | None = None,
    luck: LuckCheck | None = None,
) -> int:
    """Return how many logs were checked. `matches` was read first, and may be the older."""
    by_id = {match.id: match for match in matches}
    wins: dict[int, Counter[str]] = defaultdict(Counter)
    problems: list[str] = []
    failed = checked = 0
    seeds: set[int] = set()
    for game, fault in luck.remeasured(games) if luck else ((each, "") for each in games):
        match_id, number = map(int, game.id.split("-"))
        match = by_id.get(match_id)
        if match is None or (number > match.games and match.state != MatchState.FINISHED):
            continue
        wins[match_id][game.winner] += 1
        try:
            if game.log:
                checked += 1
                verify_game(game, match, seeds)
            if luck:
                luck.add(game, match)
        except LogError as error:
            fault = str(error)
        failed += bool(fault)
        if fault and failed <= _MOST_LISTED:
            problems.append(fault)
        if on_progress and game.log:
            on_progress(checked)
    miscounted = [
        f"Match {match.id}: its stored wins are not those of its games."
        for match in by_id.values()
        if wins[match.id] != _stored_wins(match) or wins[match.id].total() != match.games
    ]
    miscounted += luck.problems(by_id) if luck else ()
    if failed or miscounted:
        summary = f"{failed:,} of {checked:,} logs and {len(miscounted):,} match results fail."
        raise LogError("\n  ".join([summary, *problems, *miscounted[:_MOST_LISTED]]))
    return checked


def _stored_wins(match: Match) -> Counter[str]:
    """By name, since one version may fill several seats at a person's table."""
    wins: Counter[str] = Counter()
    for bot, won in zip(match.bots, match.wins, strict=True):
        wins[bot] += won
    return wins


def verify_game(game: StoredGame, match: Match, seeds: set[int]) -> None:
    """Raise a LogError that names the game. `seeds` holds those seen so far, and gains this one."""

    def wrong(what: object) -> LogError:
        return LogError(f"Game {game.id}: {what}")

    try:
        log = GameLog.from_bytes(game.log)
    except LogError as error:
        raise wrong(error) from None
    if log.id != game.id or log.variant.key != match.variant or log._deck is not None:
        raise wrong("this is the log of another game.")
    if sorted(log.bots) != sorted(match.bots):
        raise wrong("its bots are not those of the match.")
    log.verify()
    if log.bots[log.winner] != game.winner:
        raise wrong(f"{log.bots[log.winner]} won, but {game.winner} was credited.")
    seed = int(log.seed[:24], 16)
    if seed in seeds:
        raise wrong("its deal was used before.")
    seeds.add(seed)
