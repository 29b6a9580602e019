"""The words in which a card's effects are written, and the steps that they stand for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unoarena.rules import _effects
from unoarena.rules._cards import Card
from unoarena.rules._errors import InvalidInputError
from unoarena.rules._spelling import unknown
from unoarena.rules._table import Step

MAX_EFFECTS = 6
MAX_DRAWN = 20

# What an Item Box does, by the colour of the flipped card; the last is for a wild.
ITEMS: tuple[tuple[str, tuple[str, ...]], ...] = (
    ("Mushroom", ("play-again",)),
    ("Banana Peel", ("draw previous 2",)),
    ("Green Shell", ("draw chosen 1",)),
    ("Lightning", ("draw others 1", "play-again")),
    ("Bob-omb", ("draw self 2",)),
)


@dataclass(frozen=True)
class Setting:
    """What an effect needs to know of its variant."""

    cards: Sequence[Card]
    stacking: bool = False
    challenges: bool = True


@dataclass(frozen=True)
class Word:
    usage: str
    pattern: str
    build: Callable[[Sequence[str], Setting], Step]
    decides_turn: bool = False
    """It settles who plays next, so it comes last and a card has only one such."""
    moves_hand: bool = False
    targets: bool = False


def _penalty(args: Sequence[str], setting: Setting, *, guarded: bool = False) -> Step:
    challenge = guarded and setting.challenges
    return _effects.Penalty(
        int(args[0]), lapses=guarded, challenge=challenge, stack=setting.stacking
    )


def _demand(args: Sequence[str], setting: Setting) -> Step:
    cards = sum(1 << card.id for card in setting.cards if card.symbol in args[:-2])
    return _effects.Demand(cards, int(args[-1]))


def _flip(_: Sequence[str], setting: Setting) -> Step:
    by_color = [_steps(effects, setting) for _, effects in ITEMS]
    by_color[-1].append(_effects.NameColor())
    return _effects.Flip([steps[::-1] for steps in by_color])


_WHO = "(next|previous|chosen|others|self)"
_COUNT = f"({'|'.join(str(count) for count in range(1, MAX_DRAWN + 1))})"

WORDS: dict[str, Word] = {
    "draw": Word("draw WHO N", f"{_WHO} {_COUNT}", lambda a, _: _effects.Draw(a[0], int(a[1]))),
    "draw-until-color": Word(
        "draw-until-color WHO", _WHO, lambda a, _: _effects.DrawUntilColor(a[0])
    ),
    "reverse": Word("reverse", "", lambda *_: _effects.Reverse()),
    "swap-hands": Word(
        "swap-hands", "", lambda *_: _effects.SwapHands(), moves_hand=True, targets=True
    ),
    "pass-hands": Word("pass-hands", "", lambda *_: _effects.PassHands(), moves_hand=True),
    "discard-color": Word("discard-color", "", lambda *_: _effects.DiscardColor(), moves_hand=True),
    "skip": Word("skip", "", lambda *_: _effects.Skip(), decides_turn=True),
    "play-again": Word("play-again", "", lambda *_: _effects.PlayAgain(), decides_turn=True),
    "penalty": Word("penalty N", _COUNT, _penalty, decides_turn=True),
    "challengeable-penalty": Word(
        "challengeable-penalty N",
        _COUNT,
        lambda args, setting: _penalty(args, setting, guarded=True),
        decides_turn=True,
    ),
    "demand": Word(
        "demand NUMBER… or-draw N", f"([0-9] )+or-draw {_COUNT}", _demand, decides_turn=True
    ),
    "flip-item": Word("flip-item", "", _flip, decides_turn=True),
}


def first_word(effect: str) -> str:
    return effect.partition(" ")[0]


def _word(effect: str) -> Word:
    name, _, rest = effect.partition(" ")
    if name not in WORDS:
        raise InvalidInputError(unknown("effect", name, WORDS))
    word = WORDS[name]
    if not re.fullmatch(word.pattern, rest):
        raise InvalidInputError(
            f"The effect {effect[:80]!r} should read {word.usage!r}. WHO is next, previous, "
            f"chosen, others or self, and N is from 1 to {MAX_DRAWN}."
        )
    return word


def in_order(effects: Sequence[str]) -> list[str]:
    """The effects as they happen: as listed, but the one that settles the turn is last."""
    return sorted(effects, key=lambda effect: _word(effect).decides_turn)


def _steps(effects: Sequence[str], setting: Setting) -> list[Step]:
    steps: list[Step] = []
    targeted = False
    for effect in in_order(effects):
        word, args = _word(effect), effect.split()[1:]
        if (word.targets or "chosen" in args) and not targeted:
            steps.append(_effects.ChooseTarget())
            targeted = True
        steps.append(word.build(args, setting))
    return steps


def _check(card: Card, effects: Sequence[str]) -> None:
    try:
        words = {first_word(effect): _word(effect) for effect in effects}
    except InvalidInputError as error:
        raise InvalidInputError(f"The card {card.symbol!r}: {error}") from None
    deciding = [effect for effect in effects if _word(effect).decides_turn]
    problem = None
    if len(set(effects)) < len(effects):
        problem = "has the same effect twice"
    elif len(deciding) > 1:
        problem = f"has {deciding[0]!r} and {deciding[1]!r}, which both settle who plays next"
    elif "flip-item" in words and len(effects) > 1:
        problem = "has 'flip-item', which must be a card's only effect"
    elif "challengeable-penalty" in words and not card.is_wild:
        problem = "must be a wild to have 'challengeable-penalty'; use 'penalty'"
    elif "challengeable-penalty" in words and any(word.moves_hand for word in words.values()):
        problem = "cannot both move the hand and be challenged on it"
    if problem:
        raise InvalidInputError(f"The card {card.symbol!r} {problem}.")


def compile_effects(card: Card, effects: Sequence[str], setting: Setting) -> list[Step]:
    """The steps that follow a play of `card`, last first."""
    _check(card, effects)
    steps = _steps(effects, setting)
    if card.is_wild and "flip-item" not in effects:
        steps.insert(0, _effects.NameColor())
    return steps[::-1]


def compile_opening(card: Card, effects: Sequence[str]) -> list[Step]:
    """The steps that follow when `card` opens a round under the classic rule, last first."""
    if card.is_wild:
        return [_effects.NameColor("self" if "flip-item" in effects else "next")]
    match [word for effect in effects for word in effect.split()]:
        case ["skip"]:
            return [_effects.Skip()]
        case ["reverse"]:
            return [_effects.DealerBeginsReversed()]
        case ["penalty", count]:
            return [_effects.Penalty(int(count), lapses=False, challenge=False, stack=False)]
    return []
