"""House rules. Each is a change to a design, so they mix freely."""

from collections.abc import Callable
from dataclasses import replace

from unoarena.rules._variant import CardRule, Design


def _adding(effect: str) -> Callable[[CardRule], CardRule]:
    return lambda rule: replace(rule, effects=tuple(dict.fromkeys([*rule.effects, effect])))


def _seven_o(design: Design) -> Design:
    return design.changing("7", _adding("swap-hands")).changing("0", _adding("pass-hands"))


HOUSE_RULES: dict[str, Callable[[Design], Design]] = {
    "draw-until-playable": lambda design: replace(design, draw_until_playable=True),
    "must-play": lambda design: replace(design, may_decline=False),
    "no-bluff": lambda design: replace(design, challenges=False),
    "seven-o": _seven_o,
    "stacking": lambda design: replace(design, stacking=True),
}
