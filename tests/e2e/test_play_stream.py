"""The play stream as a bot in any language meets it: real gRPC, and nothing of the SDK."""

import queue
import threading
import time

import grpc
import pytest
from sqlalchemy import select

from tests.support.arena import unique
from tests.support.waiting import wait_for
from tests.support.watching import Brake, wait_for_games
from unoarena.v1 import play_pb2 as pb
from unoarena.v1 import play_pb2_grpc
from unoarena_server.store.database import Database
from unoarena_server.store.models import Player


class Raw:
    def __init__(self, arena, hello=True):
        self.author = arena.author()
        self.bot = f"{self.author.account.name}/raw"
        self.outbox = queue.SimpleQueue()
        self.channel = grpc.insecure_channel(
            arena.endpoints["grpc"], [("grpc.enable_http_proxy", 0)]
        )
        play = self.channel.stream_stream(
            "/unoarena.v1.PlayService/Play", response_deserializer=pb.PlayResponse.FromString
        )
        metadata = [("authorization", f"Bearer {self.author.token}")]
        self.call = play(iter(self.outbox.get, None), metadata=metadata)
        if hello:
            self.send(hello={"bot": "raw", "fingerprint": "1"})
            assert next(self.call).welcome.bot == self.bot

    def send(self, **fields):
        self.outbox.put(pb.PlayRequest(**fields).SerializeToString())

    def refusal(self):
        with pytest.raises(grpc.RpcError) as caught:
            list(self.call)
        self.close()
        return caught.value.code().name, caught.value.details()

    def close(self):
        self.outbox.put(None)
        self.channel.close()


def test_the_shortest_bot_plays_every_edition_and_may_answer_twice(arena):
    author, outbox = arena.author(), queue.SimpleQueue()
    outbox.put(pb.PlayRequest(hello={"bot": "short", "fingerprint": "1"}))
    names = set()

    def play(batches):
        for batch in batches:
            names.update(name for c in batch.catalogues for name in c.actions.values())
            ids = [decision.id for decision in batch.decisions]
            outbox.put(pb.PlayRequest(decision_ids=ids + ids[:1], choices=[0] * len(ids + ids[:1])))

    with grpc.insecure_channel(arena.endpoints["grpc"], [("grpc.enable_http_proxy", 0)]) as channel:
        metadata = [("authorization", f"Bearer {author.token}")]
        call = play_pb2_grpc.PlayServiceStub(channel).Play(
            iter(outbox.get, None), metadata=metadata
        )
        next(call)
        thread = threading.Thread(target=play, args=(call,))
        thread.start()
        variants = ["wilderness", "zelda", "mario-kart"]
        done = arena.play([f"{author.account.name}/short", "random"], variants=variants)
        outbox.put(None)
        thread.join()
    assert [(row.games, row.strikes, row.walkovers) for row in done.standings] == [(60, 0, 0)] * 2
    assert {"draw", "color red", "target 1", "play wild-triforce"} <= names


@pytest.mark.parametrize(
    ("messages", "code", "words"),
    [
        ([b"\xff\xff\xff"], "INVALID_ARGUMENT", "not a PlayRequest"),
        (
            [pb.PlayRequest(decision_ids=[1]).SerializeToString()],
            "INVALID_ARGUMENT",
            "a choice for",
        ),
        ([bytes(2 << 20)], "RESOURCE_EXHAUSTED", "bytes at most"),
        ([b""] * 5000, "RESOURCE_EXHAUSTED", "far more messages"),
    ],
    ids=["garbage", "no-choice", "too-large", "flood"],
)
def test_nonsense_ends_the_stream_with_the_reason(arena, messages, code, words):
    raw = Raw(arena)
    for message in messages:
        raw.outbox.put(message)
    refusal = raw.refusal()
    assert refusal[0] == code
    assert words in refusal[1]


@pytest.mark.parametrize(
    ("first", "code", "words"),
    [
        ({"decision_ids": [1], "choices": [0]}, "INVALID_ARGUMENT", "must hold a hello"),
        ({"hello": {"bot": "raw"}}, "INVALID_ARGUMENT", "fingerprint"),
        ({"hello": {"bot": "a b\0", "fingerprint": "1"}}, "INVALID_ARGUMENT", "cannot contain"),
        ({"hello": {"bot": "x" * 100_000, "fingerprint": "1"}}, "INVALID_ARGUMENT", "limit is 64"),
        ({"hello": {"bot": "admin/raw", "fingerprint": "1"}}, "PERMISSION_DENIED", "cannot enter"),
        ({"hello": {"understands": {"colors": ["red"]}}}, "FAILED_PRECONDITION", "yellow, green"),
    ],
    ids=["no-hello", "no-fingerprint", "bad-name", "long-name", "anothers-name", "few-colours"],
)
@pytest.mark.both_databases
def test_a_bad_hello_is_refused(arena, first, code, words):
    raw = Raw(arena, hello=False)
    raw.send(**first)
    refusal = raw.refusal()
    assert refusal[0] == code
    assert words in refusal[1]


@pytest.mark.both_databases
def test_a_bot_that_stops_reading_or_quits_harms_only_its_own_games(arena):
    deaf = Raw(arena)
    quitter, good = arena.connect(), arena.connect()
    stuck, left = (arena.create([b, good.bot], games=100_000) for b in (deaf.bot, quitter.bot))
    wait_for(lambda: arena.admin.get_tournament(left).games)
    quitter.kill()
    other = arena.play([good.bot, "greedy"], games=500)
    assert [(row.games, row.strikes) for row in other.standings] == [(500, 0)] * 2
    for name, absent in ((stuck, deaf.bot), (left, quitter.bot)):
        done = arena.finish(name)
        rows = {row.bot: row for row in done.standings}
        assert done.games + done.walkovers == 100_000
        assert rows[absent].walkovers == rows[good.bot].walkover_wins == done.walkovers > 0
        assert rows[good.bot].strikes == 0
        assert arena.admin.verify(name) == done.games
    database, (match,) = Database(arena.database_url), arena.admin.list_matches(left)
    with database.read() as session:
        stored = sorted(session.scalars(select(Player.away).filter_by(match_id=match.id)))
    database.engine.dispose()
    assert stored == pytest.approx([0, arena.times.grace], abs=1)
    ratings = [r.games for r in arena.admin.leaderboard("wilderness") if r.bot == quitter.bot]
    assert ratings == [arena.admin.get_tournament(left).games]
    deaf.close()


@pytest.mark.both_databases
def test_a_strike_is_stored_with_its_traceback_and_told_to_the_bot(arena):
    file = arena.write_bot("def choose_color(self, view): raise KeyError('no colour')")
    bot = arena.connect(file)
    row = next(r for r in arena.play([bot.bot, "random"]).standings if r.bot == bot.bot)
    version = arena.client(bot.author.token).list_versions("bot")[0]
    assert row.strikes == version.strikes > 0
    strike = version.recent_strikes[0]
    assert strike.reason == "error"
    assert "in choose_color" in strike.detail
    events = arena.admin.get_game(strike.game).events
    assert str(events[strike.move]) in (f"{strike.seat}: color blue", f"{strike.seat}: leave")
    shown = arena.run("bot", "show", bot.bot).stdout
    assert f"game {strike.game}, seat {strike.seat}, move {strike.move + 1}:" in shown
    told = "KeyError: 'no colour'. 'color blue' was played instead."
    wait_for(lambda: told in bot.log.read_text(), "the bot to be told")


def test_answers_leave_while_the_bot_is_still_thinking(arena):
    # Its many games queue up far more than a move_time of thinking, none of it late.
    enough = arena.folder / unique("enough")
    body = f"""
    def decide(self, view):
        if not os.path.exists({str(enough)!r}):
            print("thinking", flush=True)
            until = time.monotonic() + 0.03
            while time.monotonic() < until:
                pass
        return super().decide(view)
    """
    bot = arena.connect(arena.write_bot(body))
    clock = {"move_time": "500ms", "mean_time": "500ms"}
    names = [arena.create([bot.bot, "random"], games=1, **clock) for _ in range(24)]

    def states():
        return {match.state for match in arena.admin.list_matches(names[-1])}

    wait_for(lambda: states() - {"queued"}, "the last match to begin")
    goal = bot.log.read_text().count("thinking") + 4 * len(names)
    wait_for(
        lambda: bot.log.read_text().count("thinking") >= goal or states() == {"finished"},
        "four turns of each game",
    )
    enough.touch()
    assert sum(row.strikes for name in names for row in arena.finish(name).standings) == 0


def test_decide_batch_gets_many_positions_in_one_call(arena):
    body = """
    @classmethod
    def decide_batch(cls, bots, views):
        print("batch of", len(views), flush=True)
        return [view.legal_actions[0] for view in views]
    """
    bot = arena.connect(arena.write_bot(body))
    assert {row.strikes for row in arena.play([bot.bot, "random"], games=200).standings} == {0}
    lines = [line.split() for line in bot.log.read_text().splitlines()]
    assert max(int(words[2]) for words in lines if words[0] == "batch") > 1


def test_a_frozen_arbiter_costs_no_strike(arena):
    brake = Brake(arena)
    name = arena.create([arena.connect(brake.bot).bot for _ in range(2)], games=300)
    wait_for_games(arena.admin, name)
    arbiter = arena.child("arbiter")
    arbiter.suspend()
    try:
        # Three times the move_time.
        time.sleep(3)
    finally:
        arbiter.resume()
    brake.release()
    done = arena.finish(name)
    assert (done.games, [row.strikes for row in done.standings]) == (300, [0, 0])
