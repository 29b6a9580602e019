"""What a player might mind about each of its legal actions. The fitted styles depend on every line.

A cue is a number that stands for one combination of facts, such as "a wild, while a coloured card
fits". Each uses only what the seat may know.
"""

from itertools import accumulate
from typing import Final

import numpy as np

from unoarena.analysis._deck import SORTS, Deck
from unoarena.analysis._notes import Notes
from unoarena.analysis._outlook import (
    AMOUNTS,
    Unseen,
    chance_of_none,
    count_unseen,
    put_outlook,
    share_of,
)
from unoarena.bots._champion.traits import ATTACK, REVERSER, STOPPER, WILD
from unoarena.rules import _actions
from unoarena.rules._table import NOBODY
from unoarena.rules._variant import MAX_CARD_KINDS
from unoarena.sim import _rules
from unoarena.sim._jit import inline, jit, whole
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rules import Rules
from unoarena.sim._sets import (
    Cards,
    any_in,
    both,
    first,
    just,
    last,
    lowest_bit,
    rest,
    size_of,
    stored,
    without,
)
from unoarena.sim._table import Table, after, hand_of, would_bluff

CUES_AN_ACTION: Final = 8

# Sorts of action, after the sorts of card.
_BLUFF, _PASSIVE, _CHALLENGE, _SORTS = range(SORTS, SORTS + 4)

# Where each kind of cue starts. Cue 0 fills an action's spare places.
_SETTING, _THREAT, _HAND, _LEAD, _LENGTH = accumulate([1, *(n * _SORTS for n in (6, 5, 6, 9))])
_HINTS, _RANK, _RUN, _WILD_RANK, _SUSPICION = accumulate([_LENGTH + 48, 24, 32, 32, 4])
_COLOR, _COLOR_HINTS, _TARGET, _DARING, _FORGONE = accumulate([_SUSPICION + 56, 24, 24, 4, 3])
_AMOUNTS = _FORGONE + 60

# Amounts are weighed differently for these groups of actions.
_ENDS_TURN, _KEEPS_TURN, _PLAYS_WILD, _PLAYS_NOTHING, _NAMES, _NAMES_AND_PLAYS = range(6)
_GROUPS = 6
WEIGHTS: Final = _AMOUNTS + _GROUPS * AMOUNTS
"""One for each cue, and then for each amount of each group."""


class Options(Record):
    count: int
    duel: int
    """Whether two seats are playing."""
    actions: Array = array(np.int16, MAX_CARD_KINDS + 2)
    cues: Array = array(np.uint16, MAX_CARD_KINDS + 2, CUES_AN_ACTION)
    amounts: Array = array(np.float32, MAX_CARD_KINDS + 2, AMOUNTS)
    groups: Array = array(np.uint16, MAX_CARD_KINDS + 2)
    """Where the weights of each action's amounts start; 0 if it has none."""
    unseen: Unseen = array(Unseen.dtype)
    totals: Array = array(np.float64, MAX_CARD_KINDS + 2)
    """Room for choosing among them."""


@inline
def _add(options: Options, action: int, cues: tuple[int, ...]) -> None:
    at = np.uint8(options.count)
    options.actions[at], options.groups[at] = action, 0
    for place in range(CUES_AN_ACTION):
        options.cues[at, place] = cues[place]
    options.count += 1


@inline
def _band(count: int) -> int:
    """0, 1, 2, 3, 4 or 5, and more."""
    return min(count, 4) + (count > 5)


@inline
def _hint(table: Table, seat: int, color: int) -> int:
    """1 if a seat last drew on a colour, 2 if it last named it, and 3 if both."""
    return int(
        (table.drew_on[np.uint8(seat)] == color) + 2 * (table.named[np.uint8(seat)] == color)
    )


@inline
def _longest(table: Table) -> int:
    held = table.in_color[np.uint8(table.seat)]
    return whole(max(held[0], held[1], held[2], held[3]))


@inline
def _of_sort(table: Table, sort: int, following: int, fits: bool) -> tuple[int, int, int, int]:
    """How a sort of action suits the position. `fits` is whether a coloured card can be played."""
    size, theirs = whole(table.sizes[np.uint8(table.seat)]), whole(table.sizes[np.uint8(following)])
    wilds = whole(table.in_color[np.uint8(table.seat), WILD])
    setting = 2 * min(table.asking, 2) + fits
    lead = 3 * min(wilds, 2) + (size > theirs + 1) + (size > theirs - 2)
    return (
        _SETTING + 6 * sort + setting,
        _THREAT + 5 * sort + max(0, _band(theirs) - 1),
        _HAND + 6 * sort + _band(size - wilds),
        _LEAD + 9 * sort + lead,
    )


@inline
def _best_color(table: Table, following: int) -> int:
    """The one that a wild is likely to be played for."""
    best = 0
    for color in range(WILD):
        held, hint = (
            whole(table.in_color[np.uint8(table.seat), color]),
            _hint(table, following, color),
        )
        best = max(best, (2 * held + 3 * (held > 0 and hint == 1)) << 8 | WILD - color)
    return WILD - (best & 0xFF)


@inline
def _add_amounts(rules: Rules, deck: Deck, table: Table, notes: Notes, options: Options) -> None:
    following, duel = after(table, table.seat, table.direction), np.uint8(table.playing == 2)
    for option in range(options.count):
        action, played, color = whole(options.actions[option]), NOBODY, table.color
        group, follower = _PLAYS_NOTHING, following
        if action >= _actions.FIRST_PLAY:
            played = action - _actions.FIRST_PLAY
            color, sort = whole(rules.colors[played]), deck.sorts[played]
            group = _KEEPS_TURN * any_in(both(just(played), stored(deck.keep_turn[duel])))
            if color == WILD:
                group, color = _PLAYS_WILD, _best_color(table, following)
            elif sort == REVERSER:
                follower = after(table, table.seat, -table.direction)
            elif sort in (STOPPER, ATTACK) and not duel:
                follower = after(table, following, table.direction)
        elif action >= _actions.FIRST_COLOR:
            color = action - _actions.FIRST_COLOR
            again = any_in(both(just(table.top), stored(deck.keep_turn[duel])))
            group = _NAMES_AND_PLAYS if again else _NAMES
        elif action > _actions.PASS:
            continue
        options.groups[option] = _AMOUNTS + group * AMOUNTS
        amounts = options.amounts[option]
        put_outlook(rules, deck, table, notes, options.unseen, played, color, follower, amounts)


@inline
def _suspicion(rules: Rules, table: Table, notes: Notes, unseen: Unseen) -> int:
    """In twelfths, the chance that the card on top cannot be a bluff; and the actor's record."""
    of_color = share_of(unseen, stored(rules.of_color[table.color_before]))
    wilds = unseen.wilds * rules.wilds_bluff
    honest = chance_of_none(notes, table.actor, table.held, table.color_before, of_color, wilds)
    return 3 * int(11.9 * honest) + 1 + whole(notes.bluffs[table.actor])


@inline
def _add_colored(
    rules: Rules, deck: Deck, table: Table, cards: Cards, following: int, options: Options
) -> None:
    seat, left, cheapest, dearest, most = np.uint8(table.seat), cards, 255, 0, 0
    while any_in(left):
        card, left = first(left), rest(left)
        points = whole(rules.points[np.uint8(card)])
        cheapest, dearest = min(cheapest, points), max(dearest, points)
        most = max(most, whole(table.in_color[seat, rules.colors[np.uint8(card)]]))
    left, longest, now = cards, _longest(table), min(_hint(table, following, table.color), 2)
    while any_in(left):
        card, left = first(left), rest(left)
        which, others = np.uint8(card), without(hand_of(table, table.seat), just(card))
        color, points = rules.colors[which], rules.points[which]
        held, twice = whole(table.in_color[seat, color]), table.hands[seat, which] > 1
        linked = any_in(both(others, stored(rules.same_symbol[which])))
        length = 16 * min(most - held, 2) + 4 * min(held - 1, 3) + 2 * (held == longest) + linked
        hints = 8 * now + 2 * _hint(table, following, color) + (color != table.color)
        rank = 16 * (points == dearest) + 8 * (points == cheapest) + 4 * (card == first(cards))
        rank += 2 * (not any_in(left)) + (deck.sorts[which] > 0)
        keeps = any_in(both(just(card), stored(deck.keep_turn[np.uint8(table.playing == 2)])))
        run = 16 * keeps + 8 * any_in(both(others, stored(deck.follows[which]))) + 4 * twice
        run += max(0, min(whole(table.sizes[seat]), 5) - 2)
        own = _LENGTH + length, _HINTS + hints, _RANK + rank, _RUN + run
        cues = _of_sort(table, whole(deck.sorts[which]), following, True) + own
        _add(options, _actions.FIRST_PLAY + card, cues)


@inline
def _add_plays(
    rules: Rules, deck: Deck, table: Table, notes: Notes, following: int, options: Options
) -> None:
    """Cards, and what may be done instead of playing one."""
    wilds = left = both(stored(table.playable), stored(rules.of_color[WILD]))
    colored = without(stored(table.playable), wilds)
    fits = any_in(colored)
    if fits:
        _add_colored(rules, deck, table, colored, following, options)
    while any_in(left):
        card, left = first(left), rest(left)
        bluffs = rules.challengeable[np.uint8(card)] and would_bluff(rules, table, table.seat)
        sort = _BLUFF if bluffs else whole(deck.sorts[np.uint8(card)])
        daring = bluffs * (_DARING + 1 + whole(notes.challenges[following]))
        own = _WILD_RANK + 2 * (card == first(wilds)) + (card == last(wilds)), daring, 0, 0
        _add(options, _actions.FIRST_PLAY + card, _of_sort(table, sort, following, fits) + own)
    others = table.others
    while others:
        action, others = lowest_bit(others), others & (others - 1)
        if action == _actions.CHALLENGE:
            lacked = table.drew_on[table.actor] == table.color_before
            odds = _SUSPICION + 20 + _suspicion(rules, table, notes, options.unseen)
            own = _SUSPICION + 2 * min(table.held, 9) + lacked, odds, 0, 0
            _add(options, action, _of_sort(table, _CHALLENGE, table.actor, fits) + own)
        else:
            takers = stored(deck.keep_turn[1])
            forgone = 4 * min(size_of(without(colored, takers)), 2) + any_in(wilds)
            forgone += 2 * any_in(both(colored, takers))
            own = _FORGONE + 5 * forgone + max(0, _band(whole(table.sizes[following])) - 1), 0, 0, 0
            _add(options, action, _of_sort(table, _PASSIVE, following, fits) + own)


@inline
def _add_colors(rules: Rules, deck: Deck, table: Table, following: int, options: Options) -> None:
    longest, earlier = _longest(table), False
    for color in range(WILD):
        held = whole(table.in_color[table.seat, color])
        cards = both(hand_of(table, table.seat), stored(rules.of_color[color]))
        short, acts = min(longest - held, 2), any_in(both(cards, stored(deck.keep_turn[1])))
        length = _COLOR + 8 * short + 4 * (held > 0) + 2 * earlier + acts
        hints = _COLOR_HINTS + 8 * short + 2 * _hint(table, following, color)
        hints += color == table.color_before
        _add(options, _actions.FIRST_COLOR + color, (length, hints, 0, 0, 0, 0, 0, 0))
        earlier |= held == longest


@inline
def _add_targets(table: Table, following: int, options: Options) -> None:
    fewest = 255
    for seat in range(table.seats):
        if table.others >> (_actions.FIRST_TARGET + seat) & 1:
            fewest = min(fewest, whole(table.sizes[seat]))
    for seat in range(table.seats):
        if table.others >> (_actions.FIRST_TARGET + seat) & 1:
            cue = _TARGET + 2 * (table.sizes[seat] == fewest) + (seat == following)
            _add(options, _actions.FIRST_TARGET + seat, (cue, 0, 0, 0, 0, 0, 0, 0))


@jit
def list_options(rules: Rules, deck: Deck, table: Table, notes: Notes, options: Options) -> None:
    """Everybody is taken to call UNO and to catch, so those decisions have one option."""
    options.count, following = 0, after(table, table.seat, table.direction)
    options.duel = table.playing == 2
    if table.asking == _rules.UNO_CALL or table.asking == _rules.CATCH:
        _add(options, lowest_bit(table.others), (0, 0, 0, 0, 0, 0, 0, 0))
    elif table.asking == _rules.CHOOSE_TARGET:
        _add_targets(table, following, options)
    else:
        count_unseen(rules, table, options.unseen)
        if table.asking == _rules.NAME_COLOR:
            _add_colors(rules, deck, table, following, options)
        else:
            _add_plays(rules, deck, table, notes, following, options)
        _add_amounts(rules, deck, table, notes, options)
