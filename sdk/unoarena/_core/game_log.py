"""A game's log: its stored form, and playing it again by the rules."""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from unoarena.errors import InvalidInputError, LogError
from unoarena.rules import Action, Event, Game, Scoring, Variant, _actions, _codes, get_variant
from unoarena.rules._shuffle import SEED_BYTES

if TYPE_CHECKING:
    from unoarena.records import StoredGame

MAGIC = b"UNO"
FORMAT = 1
MAX_UNPACKED_BYTES = 32 << 20

_BODY = len(MAGIC) + 1 + 4 + SEED_BYTES
_SIMPLE_ACTIONS = {
    _codes.DRAW: _actions.DRAW,
    _codes.NO_CARD: _actions.DRAW,
    _codes.PASS: _actions.PASS,
    _codes.CHALLENGE: _actions.CHALLENGE,
    _codes.ACCEPT: _actions.ACCEPT,
    _codes.CALL_UNO: _actions.CALL_UNO,
    _codes.STAY_SILENT: _actions.STAY_SILENT,
    _codes.CATCH: _actions.CATCH,
    _codes.LET_GO: _actions.LET_GO,
}
_ACTIONS_WITH_VALUE = {
    _codes.PLAY: _actions.FIRST_PLAY,
    _codes.COLOR: _actions.FIRST_COLOR,
    _codes.TARGET: _actions.FIRST_TARGET,
}
_to_json = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class GameLog:
    """A finished game: its seed, settings, bots and every event."""

    id: str
    variant: Variant
    scoring: str
    target: int
    bots: tuple[str, ...]
    """By seat. In an arena's game these are versions, such as `ada/sly@3`."""
    seed: str
    """64 hex digits."""
    stand_ins: tuple[int, ...]
    """Seats that `random` played to the end, because their bot had gone."""
    _deck: tuple[int, ...] | None
    _codes: list[int]

    @classmethod
    def from_game(
        cls, game: Game, bots: Sequence[str], id: str = "", stand_ins: Sequence[int] = ()
    ) -> Self:
        table = game._table
        if not game.over or not table.recording or len(bots) != table.seats:
            raise InvalidInputError(
                "A log takes a finished, recorded game and a bot for each seat."
            )
        deck = None if game._stacked is None else tuple(game._stacked)
        settings = (game.variant, table.scoring, table.target)
        return cls(id, *settings, tuple(bots), game.seed, tuple(stand_ins), deck, table.events)

    @property
    def events(self) -> tuple[Event, ...]:
        """Everything that happened, with nothing hidden."""
        try:
            return tuple(self.variant._rules.catalogue.events(self._codes))
        except IndexError:
            raise LogError(f"Game {self.id} names a card that does not exist.") from None

    @property
    def winner(self) -> int:
        """A seat."""
        return _codes.seat_of(self._codes[-1])

    def to_bytes(self) -> bytes:
        header = [self.id, self.variant.definition, self.scoring, self.target]
        text = _to_json([*header, self.bots, self.stand_ins, self._deck]).encode()
        body = text + b"\n" + _codes.to_planes(self._codes)
        # A small window and table: setting up the default ones costs more than compressing.
        compressor = zlib.compressobj(1, zlib.DEFLATED, -10, 3)
        rest = bytes.fromhex(self.seed) + compressor.compress(body) + compressor.flush()
        return MAGIC + bytes([FORMAT]) + zlib.crc32(rest).to_bytes(4, "big") + rest

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read a stored log. Raises LogError for anything that is not one."""
        if len(data) <= _BODY or not data.startswith(MAGIC):
            raise LogError("This is not a game log.")
        if data[3] != FORMAT:
            raise LogError(f"This log has format {data[3]}. Upgrade unoarena to read it.")
        if zlib.crc32(data[8:]) != int.from_bytes(data[4:8], "big"):
            raise LogError("The log was damaged or altered: its checksum is wrong.")
        try:
            return cls._parse(data[8:_BODY].hex(), data[_BODY:])
        except (ValueError, TypeError, RecursionError, zlib.error) as error:
            raise LogError(f"The log is damaged: {error}") from None

    @classmethod
    def _parse(cls, seed: str, compressed: bytes) -> Self:
        inflater = zlib.decompressobj(-15)
        text, _, planes = inflater.decompress(compressed, MAX_UNPACKED_BYTES).partition(b"\n")
        count, odd = divmod(len(planes), _codes.EVENT_BYTES)
        if not inflater.eof or inflater.unused_data or odd or not count:
            raise ValueError("its events are cut short or too many.")
        codes = _codes.from_planes(planes)
        name, variant, scoring, target, bots, stand_ins, deck = json.loads(text)
        if not all(type(part) is list for part in (bots, stand_ins, [] if deck is None else deck)):
            raise ValueError("its header has the wrong shape.")
        texts, numbers = [name, variant, scoring, *bots], [target, *stand_ins, *(deck or ())]
        if not all(type(t) is str for t in texts) or not all(type(n) is int for n in numbers):
            raise ValueError("its header has the wrong shape.")
        if _codes.kind_of(codes[-1]) != _codes.GAME_END or _codes.seat_of(codes[-1]) >= len(bots):
            raise ValueError("it does not end with a winner.")
        rules = get_variant(variant, files=False)
        rules.check_seats(len(bots))
        if not all(0 <= seat < len(bots) for seat in stand_ins):
            raise ValueError("a stand-in has no seat.")
        if deck is not None and sorted(deck) != rules._rules.deck:
            raise ValueError("its stacked deck is not the variant's.")
        settings = (rules, Scoring(scoring).value, target)
        stacked = None if deck is None else tuple(deck)
        return cls(name, *settings, tuple(bots), seed, tuple(stand_ins), stacked, codes)

    def to_dict(self) -> dict[str, Any]:
        """The game as `export games` writes it."""
        found: dict[str, Any] = {
            "id": self.id,
            "variant": self.variant.name,
            "scoring": self.scoring,
            "target": self.target,
            "bots": [bot.partition("@")[0] for bot in self.bots],
            "versions": list(self.bots),
            "winner": self.winner,
            "seed": self.seed,
            "stand_ins": list(self.stand_ins),
            "events": [event.to_dict() for event in self.events],
        }
        if self.variant.definition != self.variant.name:
            found["definition"] = self.variant.definition
        if self._deck is not None:
            found["deck"] = [self.variant.cards[card].name for card in self._deck]
        return found

    def replay(self) -> Iterator[tuple[Game, Action | None]]:
        """Deal again from the seed, and yield the game before each action that was taken.

        The game is one object, which moves on. The last pair is the finished game and None.
        Raises LogError where the log and the rules part.
        """
        game = self._deal()
        table, codes, checked = game._table, self._codes, 0
        while True:
            made = len(table.events)
            if table.events[checked:] != codes[checked:made]:
                raise self._mismatch(table.events)
            checked = made
            if game.over:
                break
            code = self._next_choice(made)
            seat = _codes.seat_of(code)
            if _codes.kind_of(code) == _codes.LEAVE and seat < table.seats and table.present[seat]:
                game.leave(seat)
                continue
            action = _legal_action(game, code)
            if action is None:
                raise LogError(f"Game {self.id}: event {made + 1} is not a legal action.")
            yield game, action
            game.apply(action)
        if checked != len(codes):
            raise LogError(f"Game {self.id} goes on after its end.")
        yield game, None

    def verify(self) -> None:
        """Raise LogError unless every deal follows from the seed and every move from the rules."""
        for _ in self.replay():
            pass

    def _deal(self) -> Game:
        first = self._codes[0]
        cards = self.variant.cards
        try:
            return Game(
                self.variant,
                len(self.bots),
                seed=self.seed,
                dealer=None if _codes.kind_of(first) == _codes.CUT else _codes.seat_of(first),
                scoring=self.scoring,
                target=self.target,
                deck=None if self._deck is None else [cards[card] for card in self._deck],
            )
        except InvalidInputError as error:
            raise LogError(f"Game {self.id} cannot be dealt: {error}") from None

    def _next_choice(self, index: int) -> int:
        # A draw from an empty pile is logged after the reshuffle that it causes.
        for code in self._codes[index : index + 2]:
            if _codes.kind_of(code) != _codes.RESHUFFLE:
                return code
        raise LogError(f"Game {self.id} stops before its end.")

    def _mismatch(self, made: list[int]) -> LogError:
        pairs = enumerate(zip(made, self._codes, strict=False))
        index = next((i for i, (a, b) in pairs if a != b), len(self._codes))
        expected = self.variant._rules.catalogue.events([made[index]])[0]
        return LogError(
            f"Game {self.id}: event {index + 1} does not follow from the seed and the rules, "
            f"which give '{expected}'."
        )


def exported(log: GameLog, game: "StoredGame") -> dict[str, Any]:
    """An arena's game, as every export writes it."""
    luck = {"luck": list(game.luck), "luck_method": game.luck_method} if game.luck else {}
    return {**log.to_dict(), "counted": game.counted, **luck}


def _legal_action(game: Game, code: int) -> Action | None:
    kind = _codes.kind_of(code)
    wanted = _SIMPLE_ACTIONS.get(kind)
    if kind in _ACTIONS_WITH_VALUE:
        wanted = _ACTIONS_WITH_VALUE[kind] + _codes.value_of(code)
    return next((action for action in game.legal_actions() if action.id == wanted), None)
