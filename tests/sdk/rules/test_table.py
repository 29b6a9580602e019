from unoarena.rules import Game
from unoarena.rules._table import Table

SHARED = {"rules", "catalogue", "asking", "choices"}
"""No game changes these objects."""


def fields(table):
    # A compiled class has no `__slots__`.
    names = [name for name in dir(table) if not name.startswith("_")]
    return {name: getattr(table, name) for name in names if not callable(getattr(table, name))}


def test_a_copy_has_every_slot_and_shares_no_list():
    table = Game("zelda", 3, seed=1)._table
    blank = fields(Table(table.rules, 2, b"", "", 0))
    table.steps.append(table.asking)
    for number, (name, value) in enumerate(fields(table).items(), 1000):
        if type(value) is int:
            setattr(table, name, number)
        elif type(value) is bool and name != "recording":
            setattr(table, name, not blank[name])
    original = fields(table)
    # A slot that `copy` forgets stays blank, so none may be blank here.
    assert {name for name in blank if original[name] == blank[name]} == {
        "rules",
        "catalogue",
        "recording",
    }

    copy = fields(table.copy(recording=True))
    assert copy == original
    for name in copy.keys() - SHARED:
        assert type(copy[name]) in (int, bool, str, bytes) or copy[name] is not original[name], name
    assert not any(a is b for a, b in zip(copy["hands"], original["hands"], strict=True))
