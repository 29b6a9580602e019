"""The start of each turn of a game, made from nothing but the events that one seat saw."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from unoarena._core.game_log import GameLog
from unoarena.analysis._imagining import TABLES, Sight, codes_seen_by
from unoarena.rules import _codes, _effects, _table, _turns
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._recall import Recall
from unoarena.sim._positions import Hidden, load_table
from unoarena.sim._records import Array
from unoarena.sim._rules import flatten
from unoarena.sim._table import Table


def turn_starts(log: GameLog, seat: int) -> Iterator[Sight]:
    """Each is a table on which nothing is asked yet. The next event begins its turn."""
    codes, seats, scores = codes_seen_by(log, seat), len(log.bots), [0] * len(log.bots)
    recall, drawing = _new_round(log, seat), False
    drew_on, named = np.full((2, seats), NO_COLOR)
    for index, code in enumerate(codes.tolist()):
        kind, mover, value = _codes.kind_of(code), _codes.seat_of(code), _codes.value_of(code)
        if kind in (_codes.PLAY, _codes.DRAW) and not (drawing or _is_answer(recall, mover)):
            sight = _sight(log, recall, scores, mover, codes[:index])
            sight.tables[0].drew_on[:seats], sight.tables[0].named[:seats] = drew_on, named
            yield sight
        if kind == _codes.ROUND_START:
            recall, drew_on[:], named[:] = _new_round(log, seat), NO_COLOR, NO_COLOR
        elif kind == _codes.SCORE:
            scores[mover] += value
        elif kind == _codes.DRAW:
            drew_on[mover] = recall.table.color
        elif kind == _codes.COLOR:
            named[mover] = value
        drawing = kind == _codes.DRAW or (drawing and kind == _codes.RESHUFFLE)
        recall.follow(code)


def _new_round(log: GameLog, seat: int) -> Recall:
    table = _table.Table(log.variant._rules, len(log.bots), b"", log.scoring, log.target)
    table.recording, table.asking = False, _turns.TURN
    return Recall(table, seat)


def _is_answer(recall: Recall, mover: int) -> bool:
    """To a penalty or a demand, which is not the start of a turn."""
    last = recall.program[0] if recall.program and mover == recall.table.victim else None
    return isinstance(last, _effects.Penalty | _effects.Demand)


def _sight(log: GameLog, recall: Recall, scores: list[int], mover: int, codes: Array) -> Sight:
    flat, source = flatten(log.variant), recall.table
    tables, hidden = Table.zeros(TABLES), Hidden.zeros(2)
    unseen = Counter(source.rules.deck) - Counter(chain(source.discards, *recall.known))
    source.scores, position = scores, tables[0]
    load_table(flat, source, recall.known, list(unseen.elements()), position)
    position.cursor, position.again, position.carried = mover, True, 0
    for seat, (size, known) in enumerate(zip(recall.sizes, recall.known, strict=True)):
        hidden[0].missing[seat] = (size - len(known)) * source.present[seat]
    return Sight(flat.rules, tables, hidden, codes, recall.seat)
