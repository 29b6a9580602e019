"""Heartbeats and tokens when the database's clock steps. Moving every stored time is the same."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from unoarena_server.accounts import tokens
from unoarena_server.runtime import processes
from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.models import Process, Token, Version

pytestmark = pytest.mark.both_databases

STEPS = [timedelta(minutes=15), timedelta(days=1), -timedelta(minutes=15), -timedelta(days=1)]
every_step = pytest.mark.parametrize("step", STEPS, ids=["+15m", "+1d", "-15m", "-1d"])


def let_pass(database, span, beating=()):
    with database.write() as session:
        for process in session.scalars(select(Process)):
            process.started_at -= span
            if process.id not in beating:
                process.seen_at -= span
        for token in session.scalars(select(Token).where(Token.expires_at.is_not(None))):
            token.expires_at -= span


def start(database, *names):
    with database.write() as session:
        for name in names:
            row = Process(id=name, role="arbiter", host="", pid=1, metrics=name)
            processes.register(session, row)
    let_pass(database, timedelta(hours=1), beating=names)


def tidy(database):
    with database.write() as session:
        processes.forget_old(session)
        tokens.forget_expired(session)


def ask(database, question, *arguments):
    with database.write() as session:
        return question(session, *arguments)


def alive(database):
    return {each.id for each in ask(database, processes.alive, "arbiter")}


def test_the_time_in_sql_is_the_time_that_a_session_is_told(database):
    with database.read() as session:
        before = database_now(session)
        tomorrow = session.scalar(select(database_time(timedelta(days=1))))
        yesterday = session.scalar(select(database_time(-timedelta(days=1))))
    assert round((tomorrow - before) / timedelta(hours=1)) == 24
    assert round((yesterday - before) / timedelta(hours=1)) == -24


@every_step
def test_one_beat_after_a_step_tells_the_living_from_the_dead(database, step):
    start(database, "live", "dead")
    version = ask(database, lambda session: session.scalar(select(Version.id)))
    ask(database, processes.set_presence, "live", {version: 1})
    let_pass(database, step)
    assert "dead" not in alive(database)
    tidy(database)
    assert ask(database, processes.beat, "live")
    assert alive(database) == {"live"}
    assert ask(database, processes.presence) == {version: {"live": 1}}
    let_pass(database, abs(step), beating=["live"])
    assert alive(database) == {"live"}
    tidy(database)
    assert ask(database, lambda session: session.scalars(select(Process.id)).all()) == ["live"]


@every_step
def test_no_bot_is_blamed_until_it_has_had_time_to_return_after_a_step(database, step):
    start(database, "arbiter")
    assert ask(database, processes.arbiters_are_steady)
    let_pass(database, step)
    assert not ask(database, processes.arbiters_are_steady)
    ask(database, processes.beat, "arbiter")
    assert not ask(database, processes.arbiters_are_steady)
    let_pass(database, timedelta(seconds=10), beating=["arbiter"])
    ask(database, processes.beat, "arbiter")
    assert ask(database, processes.arbiters_are_steady)


@every_step
def test_a_step_ends_only_the_tokens_that_nobody_extends(database, step):
    start(database, "arbiter")
    (kept, live), (abandoned, dead) = ask(database, tokens.issue), ask(database, tokens.issue)
    let_pass(database, step)
    for _ in range(6):
        tidy(database)
        assert ask(database, tokens.find, live)
        ask(database, processes.beat, "arbiter")
        let_pass(database, tokens.SHORT_LIFE / 4, beating=["arbiter"])
        tidy(database)
        assert ask(database, tokens.find, live)
        assert ask(database, tokens.extend, [kept]) == 1
    assert not ask(database, tokens.find, dead)
    assert ask(database, tokens.ended, {kept, abandoned}) == {abandoned}


def test_a_token_is_refused_after_its_life_though_nothing_has_tidied(database):
    start(database, "arbiter")
    _, text = ask(database, tokens.issue)
    let_pass(database, tokens.SHORT_LIFE * 0.5, beating=["arbiter"])
    assert ask(database, tokens.find, text)
    let_pass(database, tokens.SHORT_LIFE * 0.51, beating=["arbiter"])
    assert not ask(database, tokens.find, text)
