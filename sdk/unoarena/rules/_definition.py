"""From what a variant file says to a variant, and to the one text that defines it for ever.

A definition is the file's own keys as JSON, less all that changes nothing. It arrives through the
API and in logs, so nothing in it is trusted. One that loads today must always load, and play the
same: a limit here may be raised but never lowered.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from unoarena.rules._cards import COLORS, make_card
from unoarena.rules._editions import ALIASES, EDITIONS
from unoarena.rules._errors import InvalidInputError
from unoarena.rules._house_rules import HOUSE_RULES
from unoarena.rules._spelling import hyphenated, unknown
from unoarena.rules._variant import MAX_CARD_KINDS, MAX_DECK, MAX_POINTS, CardRule, Design, Variant
from unoarena.rules._vocabulary import MAX_EFFECTS

MAX_DEFINITION = 32_000
MAX_HAND_SIZE = 30
MAX_NAME = 32

_KEYS = ("name", "base", "hand_size", "opening", "wilds_bluff", "house_rules", "cards")
_CARD_KEYS = ("count", "points", "effects")
# Never add to these: a later edition's name may be in a stored definition already.
_ALWAYS_TAKEN = ("wilderness", "classic", "zelda", "mario-kart")
_OPENINGS = ("classic", "number")
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_MISPLACED = "It belongs above the first line that starts with [cards."
_MOST_ENTRIES = 2 * MAX_CARD_KINDS


def parse_definition(text: str) -> Variant:
    if len(text) > MAX_DEFINITION:
        raise InvalidInputError(f"A variant's definition has {MAX_DEFINITION:,} letters at most.")
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError):
        raise InvalidInputError("This variant's definition is not valid JSON.") from None
    return define(settings)


def define(settings: object) -> Variant:
    """The variant that a parsed file describes."""
    given = _fields(settings, "A variant", _KEYS)
    name = _variant_name(given.get("name"))
    base = _choice(given.get("base", "wilderness"), "base variant", [*EDITIONS, *ALIASES])
    base = ALIASES.get(base, base)
    edition = EDITIONS[base]
    listed = _words(given.get("house_rules", []), "house_rules")
    house_rules = sorted({_choice(rule, "house rule", HOUSE_RULES) for rule in listed})
    design = replace(
        edition,
        cards=_with_cards(edition, given.get("cards", {})).cards,
        hand_size=_number(given.get("hand_size", edition.hand_size), "hand_size", 1, MAX_HAND_SIZE),
        opening=_choice(given.get("opening", edition.opening), "opening", _OPENINGS),
        wilds_bluff=_flag(given.get("wilds_bluff", edition.wilds_bluff), "wilds_bluff"),
        house_rules=tuple(house_rules),
    )
    definition = _canonical(name, base, design)
    for rule in house_rules:
        design = HOUSE_RULES[rule](design)
    _check_deck(design)
    variant = Variant(name, design, definition)
    variant.check_seats(2)
    return variant


def _canonical(name: str, base: str, design: Design) -> str:
    edition = EDITIONS[base]
    found: dict[str, Any] = {"name": name, "base": base}
    for key in ("hand_size", "opening", "wilds_bluff", "house_rules"):
        if getattr(design, key) != getattr(edition, key):
            found[key] = getattr(design, key)

    before = {rule.card.name: _card_fields(rule) for rule in edition.cards}
    by_symbol: dict[str, list[CardRule]] = {}
    for rule in design.cards:
        by_symbol.setdefault(rule.card.symbol, []).append(rule)
    cards: dict[str, dict[str, Any]] = {}
    for symbol, rules in by_symbol.items():
        for key in _CARD_KEYS:
            values = {rule.card.name: _card_fields(rule)[key] for rule in rules}
            usual = Counter(values.values()).most_common(1)[0][0]
            if usual != before.get(rules[0].card.name, {}).get(key):
                cards.setdefault(symbol, {})[key] = usual
            for card, value in values.items():
                if value != usual:
                    cards.setdefault(card, {})[key] = value
    if cards:
        found["cards"] = cards
    return json.dumps(found, separators=(",", ":"), sort_keys=True)


def _card_fields(rule: CardRule) -> dict[str, Any]:
    return {"count": rule.count, "points": rule.card.points, "effects": rule.effects}


def _with_cards(design: Design, cards: object) -> Design:
    entries = _table(cards, "`cards`")
    symbols = {rule.card.symbol for rule in design.cards}
    # New cards get their ids in the order of their names; one colour's entry has the last word.
    for name in sorted(entries, key=lambda name: (_has_color(name), name)):
        if name.replace("-", "_") in _KEYS:
            raise InvalidInputError(f"{name.replace('-', '_')!r} is no card. {_MISPLACED}")
        entry = entries[name]
        written = entry if isinstance(entry, dict) else {"count": entry}
        fields = _fields(written, f"The card {name[:80]!r}", _CARD_KEYS)
        known = [word for rule in design.cards for word in (rule.card.symbol, rule.card.name)]
        if name not in known:
            if "effects" not in fields or _has_color(name):
                raise InvalidInputError(
                    unknown("card", name, dict.fromkeys(known))
                    + " A new card has `count` and `effects`, and no colour in its name."
                )
            design = _with_new_card(design, name, fields)
        elif "effects" in fields and not (name in symbols and name.isdigit()):
            raise InvalidInputError(
                f"The effects of {name!r} cannot be set. Give effects to a number in all colours, "
                "such as '7', or to a card with a new name."
            )
        design = _changed(design, name, fields)
    return design


def _has_color(name: str) -> bool:
    return name.partition("-")[0] in COLORS


def _with_new_card(design: Design, symbol: str, fields: dict[str, object]) -> Design:
    if not (_NAME.fullmatch(symbol) and len(symbol) <= MAX_NAME):
        raise InvalidInputError(_bad_name("card", symbol))
    if "count" not in fields:
        raise InvalidInputError(f"The new card {symbol!r} needs a count, such as: count = 2")
    wild = symbol.startswith("wild-")
    rules = list(design.cards)
    for color in [None] if wild else COLORS:
        rules.append(CardRule(make_card(len(rules), color, symbol, 50 if wild else 20), 0))
    if len(rules) > MAX_CARD_KINDS:
        raise InvalidInputError(
            f"There is room for {MAX_CARD_KINDS} different cards, and {symbol!r} is past it. "
            "A new coloured card counts as four."
        )
    return replace(design, cards=tuple(rules))


def _changed(design: Design, name: str, fields: dict[str, object]) -> Design:
    def change(rule: CardRule) -> CardRule:
        card = rule.card
        count = _number(fields.get("count", rule.count), f"The count of {name!r}", 0, MAX_DECK)
        points = _number(fields.get("points", card.points), f"`points` of {name!r}", 0, MAX_POINTS)
        effects = _words(fields.get("effects", list(rule.effects)), f"`effects` of {name!r}")
        if len(effects) > MAX_EFFECTS:
            raise InvalidInputError(
                f"The card {name!r} has {len(effects)} effects; the limit is {MAX_EFFECTS}."
            )
        tidy = [" ".join(e.lower().replace("colour", "color").split()) for e in effects]
        return CardRule(make_card(card.id, card.color, card.symbol, points), count, tuple(tidy))

    return design.changing(name, change)


def _check_deck(design: Design) -> None:
    size = sum(rule.count for rule in design.cards)
    if size > MAX_DECK:
        raise InvalidInputError(f"The deck has {size} cards; the limit is {MAX_DECK}.")
    if len({rule.card.number or 0 for rule in design.cards if rule.count}) < 2:
        raise InvalidInputError(
            "Every cut for the deal would tie with this deck. "
            "It needs cards of two different numbers, where a card with no number counts as 0."
        )


def _variant_name(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidInputError('A variant needs a name in quotes, such as: name = "dorm"')
    name = hyphenated(value)
    if not (_NAME.fullmatch(name) and len(name) <= MAX_NAME):
        raise InvalidInputError(_bad_name("variant", value))
    refuse_taken_name(name, _ALWAYS_TAKEN)
    return name


def refuse_taken_name(name: str, taken: Iterable[str] = (*EDITIONS, *ALIASES)) -> None:
    if name in taken:
        raise InvalidInputError(f"{name!r} is a built-in variant. Give yours another name.")


def _bad_name(what: str, name: str) -> str:
    return (
        f"{name[:80]!r} cannot name a {what}. "
        f"Use up to {MAX_NAME} of the letters a to z, digits and hyphens."
    )


def _table(value: object, what: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise InvalidInputError(f"{what} should be a table, such as: {{ wild = 2 }}")
    if len(value) > _MOST_ENTRIES:
        raise InvalidInputError(f"{what} has over {_MOST_ENTRIES} entries.")
    found: dict[str, object] = {}
    for written, entry in value.items():
        key = hyphenated(written)
        if key in found:
            raise InvalidInputError(f"{what} has {key[:80]!r} twice.")
        found[key] = entry
    return found


def _fields(value: object, what: str, keys: tuple[str, ...]) -> dict[str, object]:
    found = {key.replace("-", "_"): entry for key, entry in _table(value, what).items()}
    for key in found:
        if key not in keys:
            where = "" if keys == _KEYS else f"{what}: "
            hint = f" {_MISPLACED}" if key in _KEYS else ""
            raise InvalidInputError(where + unknown("key", key, keys) + hint)
    return found


def _choice(value: object, what: str, choices: Iterable[str]) -> str:
    if not isinstance(value, str):
        raise InvalidInputError(f"The {what} is one of these, in quotes: {', '.join(choices)}.")
    if hyphenated(value) not in choices:
        raise InvalidInputError(unknown(what, value, choices))
    return hyphenated(value)


def _words(value: object, what: str) -> list[str]:
    words = value.split(",") if isinstance(value, str) else value
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise InvalidInputError(f'{what} should be a list of words in quotes: ["…", "…"]')
    return [word for word in words if word.strip()]


def _number(value: object, what: str, least: int, most: int) -> int:
    if (isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,9}\s*", value)) or (
        isinstance(value, float) and value.is_integer()
    ):
        value = int(value)
    if type(value) is not int or not least <= value <= most:
        raise InvalidInputError(f"{what} should be a whole number from {least} to {most}.")
    return value


def _flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInputError(f"{what} should be true or false, without quotes.")
    return value
