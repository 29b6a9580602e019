"""A list of any length goes into a statement as one parameter."""

import pytest
from sqlalchemy import func, select

from unoarena._core.states import VersionState
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Version


@pytest.mark.both_databases
def test_among_takes_more_values_than_a_statement_has_parameters(database):
    with database.read() as session:
        first, *others = session.scalars(select(Bot.id).order_by(Bot.id))
        for values in ([], [first], others, range(first + 1, 70_000)):
            inside = set(session.scalars(select(Bot.id).where(among(Bot.id, values))))
            outside = set(session.scalars(select(Bot.id).where(~among(Bot.id, values))))
            assert inside == {first, *others} & set(values)
            assert outside == {first, *others} - inside


@pytest.mark.both_databases
def test_among_takes_any_text(database):
    names = ['a"b', "c\\", "{d,e}", "NULL", "", " é😀\n", "1", "%s"]
    with database.write() as session:
        session.add_all(Bot(name=name) for name in names)
    with database.read() as session:
        for name in names:
            assert session.scalars(select(Bot.name).where(among(Bot.name, [name]))).all() == [name]
        count = select(func.count()).select_from(Version)
        assert session.scalar(count.where(among(Version.state, VersionState))) > 0
