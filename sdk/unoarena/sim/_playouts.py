"""Many games from one position."""

from numba import int64

from unoarena.rules._table import NOBODY
from unoarena.sim._engine import NO_ACTION, apply
from unoarena.sim._jit import kernel
from unoarena.sim._policies import choose
from unoarena.sim._positions import Hidden, deal_hidden
from unoarena.sim._records import Array
from unoarena.sim._rules import Rules
from unoarena.sim._table import Table, random_word


@kernel(Rules.one, Table.many, Hidden.many, int64, int64[::1], int64, int64, int64[::1])
def play_out(
    rules: Rules,
    tables: Array,
    hidden: Array,
    opening: int,
    policies: Array,
    start: int,
    stop: int,
    wins: Array,
) -> None:
    """Add to `wins` the winners of the playouts numbered from `start` up to `stop`.

    The first of `tables` and `hidden` is the position, and the second is scratch. Each playout's
    luck follows from its number alone, so how they are shared among threads changes nothing.
    """
    table = tables[1]
    for number in range(start, stop):
        tables[1], hidden[1] = tables[0], hidden[0]
        table.random += number
        table.random = random_word(table)
        deal_hidden(rules, table, hidden[1])
        action = opening
        while table.winner == NOBODY:
            if action == NO_ACTION:
                action = choose(rules, table, policies[table.seat])
            apply(rules, table, action)
            action = NO_ACTION
        wins[table.winner] += 1
