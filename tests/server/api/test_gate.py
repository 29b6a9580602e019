"""The limits on callers, through a real server whose buckets all but never refill."""

import asyncio
import contextlib
import threading

import grpc
import pytest

from unoarena_server.accounts import users
from unoarena_server.api import calls, gate, service
from unoarena_server.runtime.settings import Settings

OK, WRONG, SLOW_DOWN = (
    grpc.StatusCode.OK,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)


@pytest.fixture
def tokens(database):
    with database.write() as session:
        return [users.renew(session, users.add(session, n, "author")) for n in ("ada", "bo")]


@contextlib.asynccontextmanager
async def serving(database):
    server = grpc.aio.server()
    server.add_generic_rpc_handlers([service.handler(gate.Gate(database), Settings("", ""), "")])
    target = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    async with grpc.aio.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:

        async def ask(token, method="GetCaller"):
            call = channel.unary_unary(f"/unoarena.v1.ArenaService/{method}")
            return await call(b"", metadata=[("authorization", f"Bearer {token}")]).code()

        yield ask
    await server.stop(None)


def test_a_bucket_allows_a_burst_and_then_its_rate():
    limit = gate.RateLimit(a_second=2, burst=3)
    assert [limit.take("a", 0) for _ in range(4)] == [True, True, True, False]
    assert limit.take("b", 0)
    assert [limit.take("a", 1) for _ in range(3)] == [True, True, False]
    assert sum(limit.take("a", 1000) for _ in range(9)) == 3


def test_a_token_that_calls_too_often_is_refused_and_others_are_not(database, tokens, monkeypatch):
    monkeypatch.setattr(gate, "CALLS_A_SECOND", 0.0001)
    monkeypatch.setattr(gate, "CALLS_IN_A_BURST", 5)

    async def story():
        async with serving(database) as ask:
            return [await ask(token) for token in [tokens[0]] * 7 + [tokens[1]]]

    assert asyncio.run(story()) == [OK] * 5 + [SLOW_DOWN] * 2 + [OK]


@pytest.mark.both_databases
def test_many_wrong_tokens_do_not_shut_out_a_good_one_from_that_address(
    database, tokens, monkeypatch
):
    monkeypatch.setattr(gate, "FAILED_LOGINS_A_MINUTE", 2)

    async def story():
        async with serving(database) as ask:
            return [await ask(token) for token in ["one", "two", "three", tokens[0]]]

    assert asyncio.run(story()) == [WRONG, WRONG, SLOW_DOWN, OK]


@pytest.mark.both_databases
def test_one_tokens_slow_calls_leave_threads_for_the_others(database, tokens, monkeypatch):
    started, release = [], threading.Event()

    def slow(call, request):
        started.append(call.caller.name)
        release.wait(60)
        return {}

    monkeypatch.setitem(calls.HANDLERS, "ListBots", ("author", slow))

    async def story():
        async with serving(database) as ask:
            flood = [asyncio.create_task(ask(tokens[0], "ListBots")) for _ in range(30)]
            while len(started) < gate.CALLS_SIDE_BY_SIDE:
                await asyncio.sleep(0.01)
            answers = [await ask(tokens[1]) for _ in range(30)]
            running = len(started)
            release.set()
            return running, {*answers, *await asyncio.gather(*flood)}

    assert asyncio.run(story()) == (gate.CALLS_SIDE_BY_SIDE, {OK})
