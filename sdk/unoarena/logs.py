"""Saved games: the files that `duel --save` and `export games` write."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from unoarena._core.decisions.rows import is_table, rows_of
from unoarena._core.game_log import GameLog
from unoarena.errors import InvalidInputError, LogError
from unoarena.rules import Action, Color, EventKind, Variant, View, _codes, get_variant
from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._cards import COLORS
from unoarena.rules._events import KINDS, VALUE_FIELD
from unoarena.rules._shuffle import make_seed

__all__ = ["Decision", "GameLog", "decisions", "from_dict", "read", "write"]

_MAX_GAME_CHARACTERS = 64 << 20
_KIND_CODES = {kind: code for code, kind in KINDS.items()}


@dataclass(frozen=True)
class Decision:
    """What a seat knew, what it did, and how the game ended."""

    view: View
    action: Action
    bot: str
    won: bool
    """Whether this seat went on to win the game."""
    final_scores: tuple[int, ...]
    """By seat."""


def read(path: str | os.PathLike[str]) -> Iterator[GameLog]:
    """The games in a file, plain or gzipped, one at a time, so that its size does not matter."""
    for number, record in _records(Path(path)):
        yield _parse(path, number, record)


def write(path: str | os.PathLike[str], games: Iterable[GameLog]) -> int:
    """Save games, gzipped if the name ends in `.gz`, and return how many there were.

    A name that ends in `.parquet` gets a table of their decisions, which `read` cannot read.
    The file is replaced only at the end, so `games` may be read from it.
    """
    count, record = 0, _recorder(Path(path))
    with _writing(Path(path)) as add:
        for game in games:
            add(record(game))
            count += 1
    return count


def decisions(game: GameLog, seat: int | None = None) -> Iterator[Decision]:
    """Each decision that was asked in a game, or those of one seat.

    The game is played again from its seed, so an altered log raises LogError.
    """
    if seat is not None:
        _check_seat(game, seat)
    scores = [0] * len(game.bots)
    for event in game.events:
        if event.kind is EventKind.SCORE and event.seat is not None:
            scores[event.seat] += event.amount or 0
    for table, action in game.replay():
        if action is not None and seat in (None, table.seat):
            won = table.seat == game.winner
            yield Decision(table.view(table.seat), action, game.bots[table.seat], won, (*scores,))


def from_dict(record: dict[str, Any]) -> GameLog:
    """The reverse of `GameLog.to_dict`. Keys that it does not know are ignored."""
    try:
        variant = get_variant(record.get("definition") or record["variant"], files=False)
        bots = tuple(map(str, record.get("versions") or record["bots"]))
        if not 2 <= len(bots) <= MAX_SEATS:
            raise ValueError(f"it has {len(bots)} seats.")
        codes = [_encode(event, variant, len(bots)) for event in record["events"]]
        if not codes or record["events"][-1]["kind"] != EventKind.GAME_END:
            raise ValueError("it does not end with a winner.")
        deck = record.get("deck")
        game = GameLog(
            str(record.get("id", "")),
            variant,
            str(record.get("scoring", "round")),
            int(record.get("target", 500)),
            bots,
            make_seed(str(record["seed"])).hex(),
            tuple(map(int, record.get("stand_ins", ()))),
            None if deck is None else tuple(variant.card(name).id for name in deck),
            codes,
        )
        if game.winner >= len(bots) or int(record.get("winner", game.winner)) != game.winner:
            raise ValueError("its winner is not the one that its events name.")
    except KeyError as error:
        raise LogError(f"This is not a saved game: it has no {error}.") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise LogError(f"This is not a saved game: {error}") from None
    return game


def _encode(event: dict[str, Any], variant: Variant, seats: int) -> int:
    kind = EventKind(event["kind"])
    seat = None if event.get("seat") is None else int(event["seat"])
    field, value = VALUE_FIELD.get(kind), 0
    if field == "card":
        value = variant.card(event[field]).id
    elif field == "color":
        value = COLORS.index(Color(event[field]))
    elif field:
        value = int(event[field])
    limit = seats if field == "target" else _codes.HIDDEN
    if seat not in (None, *range(seats)) or not 0 <= value < limit:
        raise ValueError(f"a {kind} event is out of range.")
    return _codes.encode(_KIND_CODES[kind], _codes.NO_SEAT if seat is None else seat, value)


def _check_seat(game: GameLog, seat: int) -> None:
    if not 0 <= seat < len(game.bots):
        seats = ", ".join(f"{number} ({bot})" for number, bot in enumerate(game.bots))
        raise InvalidInputError(f"This game has no seat {seat}. Its seats are {seats}.")


def _line(game: GameLog) -> bytes:
    return json.dumps(game.to_dict(), separators=(",", ":")).encode() + b"\n"


def _recorder(path: Path) -> Callable[[GameLog], Any]:
    """What makes a game ready for `_writing`. It can be sent to another process."""
    return rows_of if is_table(path) else _line


@contextmanager
def _writing(path: Path) -> Iterator[Callable[[Any], object]]:
    if is_table(path):
        from unoarena._core.decisions import parquet

        with _replacing(path) as write, parquet.writing(write) as add:
            yield add
    else:
        with _replacing(path) as write:
            yield write


@contextmanager
def _replacing(path: Path) -> Iterator[Callable[[bytes], object]]:
    """Writes to a file that takes the place of `path` when it is complete."""
    # A pipe or a device is written to, never replaced.
    special = path.exists() and not path.is_file()
    final = path if special else path.resolve()
    partial = path if special else final.with_name(f"{final.name}.{os.getpid()}.partial")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with _explaining(path):
        final.parent.mkdir(parents=True, exist_ok=True)
        file = opener(partial, "wb")
    try:
        yield _explaining(path)(file.write)
        with _explaining(path):
            file.close()
            if not special:
                partial.replace(final)
    finally:
        with suppress(OSError):
            file.close()
        if not special:
            partial.unlink(missing_ok=True)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"Cannot write games to {path}: {error.strerror}.") from None


def _parse(path: object, number: int, record: Any) -> GameLog:
    try:
        return from_dict(record)
    except LogError as error:
        raise LogError(f"{path}, line {number}: {error}") from None


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON value in a file, with its line."""
    number = 0
    try:
        with path.open("rb") as raw, _as_text(raw) as file:
            _refuse_table(path, raw)
            while line := file.readline(_MAX_GAME_CHARACTERS):
                number += 1
                line = line.strip().strip("\ufeff\x1a")
                if line == "{" or line.startswith("["):
                    yield from _indented(number, line + "\n" + file.read(_MAX_GAME_CHARACTERS))
                elif line:
                    yield number, json.loads(line)
    except LogError:
        raise
    except (ValueError, RecursionError, EOFError, gzip.BadGzipFile, zlib.error):
        raise LogError(
            f"{path}, line {max(number, 1)}: This is not a saved game, or it is cut short or over "
            f"{_MAX_GAME_CHARACTERS >> 20} MiB. `duel --save` and `export games` write such files."
        ) from None
    except OSError as error:
        raise InvalidInputError(f"Cannot read the games in {path}: {error.strerror}.") from None


def _refuse_table(path: Path, raw: io.BufferedReader) -> None:
    if raw.peek(4).startswith(b"PAR1"):
        raise LogError(
            f"{path} is a Parquet table, which pandas opens, and it lacks the games' events. "
            "For those, save the games to a name such as games.jsonl."
        )


def _indented(number: int, text: str) -> Iterator[tuple[int, Any]]:
    """Games as a formatter leaves them: spread over lines, or in one list."""
    decoder = json.JSONDecoder()
    while text:
        value, end = decoder.raw_decode(text)
        for record in value if isinstance(value, list) else [value]:
            yield number, record
        rest = text[end:].lstrip()
        number += text.count("\n", 0, len(text) - len(rest))
        text = rest


def _as_text(raw: io.BufferedReader) -> TextIO:
    file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
    # Windows PowerShell's `>` writes UTF-16.
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors="replace")
