"""Tables at which the network plays rounds against itself, and now and then a simple policy."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
from compiling import OPTIONS, as_records

from unoarena.bots._champion.features import FEATURES, Decision, describe, put, survey
from unoarena.bots._champion.memory import Memory, follow
from unoarena.bots._champion.traits import FAMILIES, PLAIN, WILD, Traits
from unoarena.rules import VARIANTS, Variant, _actions, _codes, get_variant
from unoarena.rules._house_rules import HOUSE_RULES
from unoarena.rules._table import NOBODY
from unoarena.sim._batches import OUTSIDE
from unoarena.sim._engine import NO_ACTION, apply, passive_action
from unoarena.sim._policies import GREEDY, RANDOM, choose
from unoarena.sim._positions import seat_players
from unoarena.sim._records import Array
from unoarena.sim._rounds import LOW_SCORE, ROUND, start_game, worth
from unoarena.sim._rules import CATCH, UNO_CALL, Rules, flatten
from unoarena.sim._sets import any_in, both, first, lowest_bit, rest, stored
from unoarena.sim._table import EVENTS_KEPT, Table, hand_of, matching

SECRETS = 57
"""How many numbers the critic is told of the other hands."""

SEATS = {2: 0.64, 3: 0.08, 4: 0.18, 5: 0.03, 6: 0.03, 8: 0.02, 10: 0.02}
_SCORINGS = (0.88, 0.07, 0.05)
_EDITIONS = 0.8
"""The share of tables that play one. The others have an example, or a mix of house rules."""
_MIXES = 18
_WITH_SIMPLE_POLICIES = 0.08
_POINTS_A_WIN = 120
"""A round's reward under a scoring by points is those that it gains on the others, over this."""
_MOST_ACTIONS = 64
_EXAMPLES = Path(__file__).parents[2] / "examples" / "variants"

compiled = numba.njit(**OPTIONS)


@dataclass
class Decisions:
    """One for each table."""

    rows: Array
    actions: Array
    starts: Array
    """Where each table's rows and actions start, and then their number."""
    secrets: Array
    """The critic's row for each table."""
    seats: Array


class Hall(NamedTuple):
    """All the tables."""

    rules: Array
    traits: Array
    """Like `rules`, by variant."""
    tables: Array
    variants: Array
    scorings: Array
    policies: Array
    memories: Array
    first_memories: Array
    """Where each table's seats start in `memories`."""


def mixed_variants(count: int, rng: np.random.Generator) -> tuple[list[Variant], Array]:
    """Variants to train on, and which of them each of `count` tables plays."""
    variants = [get_variant(name) for name in (*VARIANTS, *sorted(_EXAMPLES.glob("*.toml")))]
    for number in range(_MIXES):
        rules = [rule for rule in HOUSE_RULES if rng.random() < 0.35]
        mix = {"name": "mix", "base": VARIANTS[number % len(VARIANTS)], "house_rules": rules}
        variants.append(get_variant(json.dumps(mix)))
    usual = rng.integers(len(VARIANTS), size=count)
    unusual = rng.integers(len(VARIANTS), len(variants), size=count)
    return variants, np.where(rng.random(count) < _EDITIONS, usual, unusual)


class SelfPlay:
    def __init__(self, count: int, rng: np.random.Generator) -> None:
        variants, chosen = mixed_variants(count, rng)
        scorings = rng.choice(len(_SCORINGS), count, p=_SCORINGS)
        sizes = rng.choice(list(SEATS), count, p=list(SEATS.values()))
        tables, policies = Table.zeros(count), np.full((count, _actions.MAX_SEATS), OUTSIDE)
        for table, seats, seated in zip(tables, sizes, policies, strict=True):
            seat_players(table, [True] * seats, "round", 1)
            table.random = rng.integers(2**62)
            if rng.random() < _WITH_SIMPLE_POLICIES:
                seated[1:] = rng.choice([GREEDY, RANDOM])
        self.yardsticks = (policies[:, 1] != OUTSIDE) & (sizes == 2) & (scorings == ROUND)
        """The tables whose results show progress."""
        self.hall = Hall(
            np.array([flatten(each).rules for each in variants], Rules.dtype),
            as_records([Traits(each) for each in variants]),
            *(tables, chosen, scorings, policies),
            as_records([Memory(seat, size) for size in sizes for seat in range(size)]),
            np.cumsum(sizes) - sizes,
        )
        self._decision = as_records([Decision(0, 0, 0, 0)])[0]
        self._rows = np.empty((count * _MOST_ACTIONS, FEATURES), np.float32)
        self._actions = np.empty(count * _MOST_ACTIONS, np.int64)
        self.step(np.full(count, NO_ACTION))

    def decisions(self) -> Decisions:
        count = len(self.hall.tables)
        starts = np.zeros(count + 1, np.int64)
        secrets = np.empty((count, FEATURES + SECRETS), np.float32)
        _describe_all(self.hall, self._decision, self._rows, self._actions, starts, secrets)
        rows, actions = self._rows[: starts[-1]].copy(), self._actions[: starts[-1]].copy()
        return Decisions(rows, actions, starts, secrets, self.hall.tables["seat"].copy())

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Whether each table's round ended, and if so each seat's reward. It is dealt again."""
        ended = np.zeros(len(actions), np.bool_)
        rewards = np.zeros((len(actions), _actions.MAX_SEATS), np.float32)
        _step_all(self.hall, actions, ended, rewards)
        return ended, rewards


@compiled
def _tell(traits: Traits, table: Table, memories: Array) -> None:
    """Each seat hears what has happened, less the cards that it may not see."""
    assert table.event_count <= EVENTS_KEPT
    for viewer in range(table.seats):
        for code in table.events[: table.event_count]:
            kind, seat, value = (
                np.int64(code & 0xFF),
                np.int64(code >> 8 & 0xFF),
                np.int64(code >> 16),
            )
            hidden = kind & _codes.PRIVATE and seat != viewer
            follow(traits, memories[viewer], kind, seat, _codes.HIDDEN if hidden else value)
    table.event_count = 0


@compiled
def _play_on(
    rules: Rules, traits: Traits, table: Table, memories: Array, policies: Array, action: int
) -> None:
    """Until the network is needed. Like the champion, every seat calls and catches UNO."""
    while True:
        apply(rules, table, action)
        _tell(traits, table, memories)
        if table.winner != NOBODY:
            return
        policy = GREEDY if table.asking in (UNO_CALL, CATCH) else policies[table.seat]
        if policy == OUTSIDE:
            return
        action = choose(rules, table, policy)


@compiled
def _reward(rules: Rules, table: Table, scoring: int, rewards: Array) -> None:
    total = 0.0
    for seat in range(table.seats):
        if scoring == ROUND:
            rewards[seat] = seat == table.winner
        elif scoring == LOW_SCORE:
            rewards[seat] = -worth(rules, table, seat) / _POINTS_A_WIN
        else:
            rewards[seat] = table.scores[seat] / (_POINTS_A_WIN * (table.seats - 1) ** 0.5)
        total += rewards[seat]
    for seat in range(table.seats):
        rewards[seat] = 2 * (rewards[seat] - total / table.seats)


@compiled
def _step_all(hall: Hall, actions: Array, ended: Array, rewards: Array) -> None:
    for i in range(len(hall.tables)):
        table, memories, action = (
            hall.tables[i],
            hall.memories[hall.first_memories[i] :],
            actions[i],
        )
        rules, traits = hall.rules[hall.variants[i]], hall.traits[hall.variants[i]]
        while True:
            if action == NO_ACTION:
                start_game(rules, table)
            _play_on(rules, traits, table, memories, hall.policies[i], action)
            if table.winner == NOBODY:
                break
            if not ended[i]:
                ended[i] = True
                _reward(rules, table, hall.scorings[i], rewards[i])
            action = NO_ACTION


@compiled
def _put_secrets(
    rules: Rules, traits: Traits, table: Table, decision: Decision, seat: int, row: Array, at: int
) -> int:
    """A hand that the deciding seat cannot see, by colour in the order of that seat's row."""
    for index in range(at, at + 2 * WILD + FAMILIES):
        row[index] = 0
    cards, plain = hand_of(table, seat), 0
    while any_in(cards):
        card = first(cards)
        color, family, count = traits.color[card], traits.family[card], table.hands[seat, card]
        if color == WILD:
            row[at + 2 * WILD + family] += count
        else:
            plain += count * (family == PLAIN)
            for place in range(WILD):
                if decision.order[place] == color:
                    row[at + 2 * place] = 1
                    row[at + 2 * place + 1] += count * (family != PLAIN)
        cards = rest(cards)
    wilds, fitting = table.in_color[seat, WILD], both(hand_of(table, seat), matching(rules, table))
    can_play = any_in(fitting) and traits.color[first(fitting)] != WILD
    colored = table.sizes[seat] - wilds
    at = put(row, at + 2 * WILD + FAMILIES, (can_play, wilds > 0, colored == 0, colored == 1))
    return put(
        row, at, (2 / (colored + 1), 2 / (plain + 1), min(worth(rules, table, seat), 400) / 200)
    )


@compiled
def _list_actions(table: Table, actions: Array, count: int) -> int:
    """Add the legal ones after the first `count`, and return the new count."""
    cards, others = stored(table.playable), table.others
    while any_in(cards):
        actions[count], cards = _actions.FIRST_PLAY + first(cards), rest(cards)
        count += 1
    while others:
        actions[count], others = lowest_bit(others), others & (others - 1)
        count += 1
    return count


@compiled
def _describe_all(
    hall: Hall, decision: Decision, rows: Array, actions: Array, starts: Array, secrets: Array
) -> None:
    for i in range(len(hall.tables)):
        table, rules, traits = (
            hall.tables[i],
            hall.rules[hall.variants[i]],
            hall.traits[hall.variants[i]],
        )
        memory = hall.memories[hall.first_memories[i] + table.seat]
        starts[i + 1] = stop = _list_actions(table, actions, starts[i])
        decision.scoring, decision.penalty = hall.scorings[i], table.penalty
        decision.passive, decision.pile = passive_action(table), table.pile_size
        survey(traits, memory, decision)
        for row in range(starts[i], stop):
            describe(traits, memory, decision, actions[row], rows[row])
        # The critic sees the row of the passive action, which changes the position least.
        for index in range(FEATURES):
            secrets[i, index] = rows[stop - 1, index]
        at = FEATURES
        for seat in (decision.next, decision.previous, decision.leader):
            at = _put_secrets(rules, traits, table, decision, seat, secrets[i], at)
