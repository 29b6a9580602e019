"""What must hold in every game of every variant, and how a variant plays."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from unoarena._core.game_log import GameLog
from unoarena.errors import LogError, UnoArenaError
from unoarena.rules import Action, Game, IllegalActionError, Scoring, Variant, _codes
from unoarena.rules._table import MAX_TURNS, Table

_SECRET_KINDS = ("deal", "draw", "take", "show", "receive")
# Low enough to be quick, and high enough that most such games take several rounds.
_TARGET = 120
_ROUNDS_BEFORE_LEAVING = 4
_LONG_GAME = 300


class BrokenPropertyError(UnoArenaError):
    """The engine did something that it never should. No variant file is to blame."""


def _require(holds: bool, promise: str) -> None:
    if not holds:
        raise BrokenPropertyError(f"It should always hold that {promise}")


def check_game(variant: Variant, seats: int, scoring: str, seed: int, depth: float = 0.05) -> Game:
    """Play one game with random actions and leavers, checking it all the way.

    The dearer checks are made at a share `depth` of the decisions. They read every event, so
    they thin out as a game grows long.
    """
    rng = Random(seed)
    game = Game(variant, seats, seed=seed, scoring=scoring, target=_TARGET)
    table = game._table
    leaving = rng.choice([0.0, 0.0, 0.03])
    try:
        while not game.over:
            _check_table(game)
            if rng.random() < depth * min(1, _LONG_GAME / len(table.events)) ** 2:
                _check_illegal_action(game, rng)
                _check_copy(game, rng)
                _check_secrets(game, rng)
                _check_from_view(game, rng)
            if rng.random() < (leaving if table.round <= _ROUNDS_BEFORE_LEAVING else 0.03):
                game.leave(rng.choice([seat for seat in range(seats) if table.present[seat]]))
            else:
                game.apply(_any_action(game, rng))
        _check_table(game)
        _check_log(game)
    except (BrokenPropertyError, LogError) as error:
        raise BrokenPropertyError(
            f"{error} ({variant.key}, {seats} seats, {scoring}, seed {seed}, event "
            f"{len(table.events)}). This is a fault in unoarena: please report it."
        ) from None
    return game


def _any_action(game: Game, rng: Random) -> Action:
    # Drawing as often as playing would make most rounds run to the turn limit.
    legal = game.legal_actions()
    return rng.choice(legal[:-1] if legal[0].card and rng.random() < 0.95 else legal)


def _state(table: Table) -> object:
    cards = ([hand.copy() for hand in table.hands], table.pile.copy(), table.discards.copy())
    play = (table.seat, table.choices.ids, table.top, table.color, table.direction, table.turns)
    return cards, play, table.scores.copy(), table.present.copy(), table.winner


def _check_table(game: Game) -> None:
    table = game._table
    held = [card for hand in table.hands for card in hand]
    _require(sorted(held + table.pile + table.discards) == table.rules.deck, "cards are conserved")
    _require(table.turns <= MAX_TURNS, "a round ends at the turn limit")
    legal = game.legal_actions()
    if game.over:
        _require(table.present[table.winner] and not legal, "a seat that stayed wins")
        return
    _require(table.present[table.seat], "a seat that has left is not asked")
    _require(len(set(legal)) == len(legal) > 1, "a decision has two or more different actions")
    hand = game.hand(game.seat)
    _require(all(a.card in hand for a in legal if a.card), "only held cards are playable")


def _check_illegal_action(game: Game, rng: Random) -> None:
    before, heard = _state(game._table), len(game._table.events)
    legal = game.legal_actions()
    try:
        game.apply(rng.choice([a for a in game._table.catalogue.actions if a not in legal]))
    except IllegalActionError:
        unchanged = (_state(game._table), len(game._table.events)) == (before, heard)
        _require(unchanged, "an illegal action changes nothing")
    else:
        _require(False, "an illegal action is refused")


def _play_on(games: list[Game], rng: Random, promise: str) -> None:
    """Take the same few actions in games that should be alike."""
    for _ in range(12):
        if games[0].over:
            return
        action = _any_action(games[0], rng)
        for game in games:
            _require(action in game.legal_actions(), promise)
            game.apply(action)
        _require(_state(games[0]._table) == _state(games[1]._table), promise)


def _check_copy(game: Game, rng: Random) -> None:
    before, heard = _state(game._table), len(game._table.events)
    _play_on([game.copy(), game.copy(record=False)], rng, "copies have the same future")
    unchanged = (_state(game._table), len(game._table.events)) == (before, heard)
    _require(unchanged, "playing a copy leaves the game alone")


def _check_secrets(game: Game, rng: Random) -> None:
    seat = rng.randrange(game.seats)
    view, other = game.view(seat), game.copy()
    table = other._table
    opponents = [each for each in range(game.seats) if each != seat]
    hidden = table.pile + [card for each in opponents for card in table.hands[each]]
    rng.shuffle(hidden)
    for each in opponents:
        table.set_hand(each, [hidden.pop() for _ in table.hands[each]])
    table.pile, table.seed = hidden, rng.randbytes(32)
    for index, event in enumerate(game.events):
        if event.kind in _SECRET_KINDS and event.seat != seat:
            code, card = table.events[index], rng.choice(table.rules.deck)
            table.events[index] = _codes.encode(_codes.kind_of(code), _codes.seat_of(code), card)
    changed = other.view(seat)
    _require(changed == view and changed.unseen == view.unseen, "hidden cards change no view")
    _require(view.discards == game.discards, "the discards follow from a seat's events")


def _check_from_view(game: Game, rng: Random) -> None:
    view, real = game.view(game.seat), game.copy(record=False)
    guessed = Game.from_view(view, rng, record=True)
    _check_table(guessed)
    _require(guessed.view(game.seat) == view, "a game made from a view gives that view")
    hands = {seat: game.hand(seat) for seat in range(game.seats) if seat != game.seat}
    told = Game.from_view(view, rng, hands=hands)
    table = told._table
    _require(Counter(table.pile) == Counter(real._table.pile), "the rest is the draw pile")
    table.pile, table.seed = real._table.pile.copy(), real._table.seed
    table.shuffles = real._table.shuffles
    _play_on([real, told], rng, "a game made from a view and the true cards is the real one")


def _check_log(game: Game) -> None:
    log = GameLog.from_game(game, ["bot"] * game.seats)
    *_, (replayed, _) = GameLog.from_bytes(log.to_bytes()).replay()
    _require(_state(replayed._table) == _state(game._table), "a replay equals the game")


def check_properties(variant: Variant, games: int, progress: Callable[[int], None]) -> None:
    """Check games at every table size and scoring in turn. Raises BrokenPropertyError."""
    sizes, scorings = range(2, variant.max_seats + 1), list(Scoring)
    for number in range(games):
        scoring = scorings[number // len(sizes) % len(scorings)]
        check_game(variant, sizes[number % len(sizes)], scoring, number, depth=0.02)
        progress(number + 1)


@dataclass(frozen=True)
class Balance:
    """How rounds go at one table size when every seat plays any playable card."""

    seats: int
    rounds: int
    mean_turns: float
    longest: int
    at_turn_limit: float
    """The share of rounds in which no hand was emptied."""
    first_seat_wins: float
    """The share of rounds won by the seat on the dealer's left; a fair one is 1 / seats."""
    low: float
    high: float
    """With `low`, that share's 95% interval."""


def measure(variant: Variant, seats: int, rounds: int, progress: Callable[[int], None]) -> Balance:
    rng = Random(seats)
    turns, wins, limited = [], 0, 0
    for number in range(rounds):
        game = Game(variant, seats, seed=rng.getrandbits(64), dealer=seats - 1)
        wins += game.play_out(rng) == 0
        turns.append(game._table.turns)
        limited += any(
            _codes.kind_of(code) == _codes.TURN_LIMIT for code in game._table.events[-4:]
        )
        progress(number + 1)
    # Wilson's interval.
    share, spread = wins / rounds, 1.96**2 / rounds
    middle = (share + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    lengths = (sum(turns) / rounds, max(turns), limited / rounds)
    return Balance(seats, rounds, *lengths, share, middle - reach, middle + reach)
