"""A list of any length goes into a statement as one parameter."""

import ast
from pathlib import Path

import pytest
from sqlalchemy import func, select

import unoarena_server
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


def is_bounded(node, assigned):
    """Whether an argument of `in_` is a subquery, a constant, or a few values written out."""
    match node:
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return not any(isinstance(item, ast.Starred) for item in items)
        case ast.Call(func=ast.Name(id="select")):
            return True
        case ast.Call(func=ast.Attribute(value=ast.Call() | ast.Name() as inner)):
            return is_bounded(inner, assigned)
        case ast.Name(id=name):
            return name.isupper() or name in assigned
    return False


def unbounded_lists(source):
    """The lines that bind a parameter for each item of a list."""
    lines = []
    for statement in ast.parse(source).body:
        # A module's constant cannot grow, unless it has a parameter.
        if isinstance(statement, ast.Assign) and "bindparam" not in ast.unparse(statement):
            continue
        nodes, subqueries = list(ast.walk(statement)), set()
        for node in nodes:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as value):
                    subqueries |= {name} if is_bounded(value, subqueries) else set()
        for node in nodes:
            match node:
                case ast.Call(func=ast.Attribute(attr="in_" | "not_in"), args=[values]):
                    lines += [] if is_bounded(values, subqueries) else [node.lineno]
                case ast.Call(func=ast.Attribute(attr="values"), args=[rows]):
                    lines += [] if isinstance(rows, ast.Dict) else [node.lineno]
    return lines


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("def f(ids): a.in_(ids)", [1]),
        ("def f():\n ids = []\n a.not_in(ids)", [3]),
        ("a.in_([each.id for each in rows])", [1]),
        ("a.in_(session.scalars(select(b)).all())", [1]),
        ("A = a.in_(bindparam('ids', expanding=True))", [1]),
        ("insert(a).values(rows)", [1]),
        ("def f():\n own = select(b).where(c)\n a.in_(own.limit(1))", []),
        ("a.in_(OPEN) & a.in_((0, b))", []),
    ],
)
def test_an_unbounded_list_is_recognised(source, found):
    assert unbounded_lists(source) == found


def test_no_statement_binds_a_parameter_for_each_item_of_a_list():
    """Use `among`, or a subquery."""
    root = Path(unoarena_server.__file__).parent
    found = [
        f"{file.relative_to(root)}:{line}"
        for file in sorted(root.rglob("*.py"))
        for line in unbounded_lists(file.read_text())
    ]
    assert not found
