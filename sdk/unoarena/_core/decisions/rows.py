"""The table's rows, which need no library."""

from pathlib import Path
from typing import NamedTuple

from unoarena._core.game_log import GameLog
from unoarena._core.text import printable
from unoarena.errors import InvalidInputError


class Row(NamedTuple):
    """What a seat knew, what it did, and how the game ended. The fields are the columns."""

    game: str
    step: int
    round: int
    seat: int
    bot: str
    version: str
    hand: list[str]
    hand_size: int
    top: str
    color: str | None
    direction: int
    hand_sizes: list[int]
    scores: list[int]
    draw_pile_size: int
    penalty: int
    legal_actions: list[str]
    action: str
    kind: str
    card: str | None
    won: bool
    final_scores: list[int]
    variant: str
    seats: int
    scoring: str
    target: int
    seed: str
    stand_in: bool
    counted: bool


def rows_of(log: GameLog, counted: bool = True) -> list[Row]:
    """The game is played again from its seed, so an altered log raises LogError."""
    # A file's name, and so a bot's, may hold what UTF-8 cannot.
    versions = [printable(bot) for bot in log.bots]
    bots = [bot.partition("@")[0] if bot.rpartition("@")[2].isdigit() else bot for bot in versions]
    names = [card.name for card in log.variant.cards]
    settings = log.variant.name, len(bots), log.scoring, log.target, log.seed
    winner, final_scores, rows = log.winner, list[int](), list[Row]()
    for game, action in log.replay():
        if action is None:
            final_scores += game.scores
            break
        table, seat, color = game._table, game.seat, game.color
        hand = table.hands[seat]
        row = Row(
            log.id,
            len(rows) + 1,
            table.round,
            seat,
            bots[seat],
            versions[seat],
            [names[card] for card in hand],
            len(hand),
            names[table.top],
            color and color.value,
            table.direction,
            list(map(len, table.hands)),
            table.scores.copy(),
            len(table.pile),
            table.penalty,
            [legal.name for legal in table.choices.actions],
            action.name,
            action.kind.value,
            action.card.name if action.card else None,
            seat == winner,
            final_scores,
            *settings,
            seat in log.stand_ins,
            counted,
        )
        rows.append(row)
    return rows


def is_table(path: Path) -> bool:
    """Whether a file's name asks for Parquet."""
    if path.name.lower().endswith(".parquet.gz"):
        raise InvalidInputError(f"Parquet is compressed already. Name the file {path.stem}.")
    return path.suffix.lower() == ".parquet"
