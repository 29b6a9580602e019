import json
import queue
import socket
import threading
from contextlib import suppress

import grpc
import pytest

from tests.support.authoring import listening_check, refusal
from unoarena import Bot
from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena._core.stream.session import Session
from unoarena.v1 import play_pb2 as pb
from unoarena.v1.play_pb2_grpc import PlayServiceStub


class Attentive(Bot):
    def __init__(self):
        self.heard = []

    def observe(self, event):
        self.heard.append(event)

    def decide(self, view):
        assert tuple(self.heard) == view.events
        assert len(view.unseen) == view.draw_pile_size + sum(view.hand_sizes) - len(view.hand)
        return super().decide(view)


def test_the_sdks_own_stream_passes_and_is_moved_to_another_port():
    with listening_check("--variant", "zelda") as (check, address):
        session = Session(Attentive, "mine", "1", lambda: Login(Address.parse(address), "any"))
        thread = threading.Thread(target=session.run)
        thread.start()
        try:
            result = json.loads(check.communicate()[0])
        finally:
            session.stop()
            thread.join()
    assert (result["bot"], result["passed"], result["warnings"]) == ("mine", True, [])
    assert result["decisions"]["zelda"]["forced play"]


def _checked(answer, *options):
    """The result for a bare client, and the strikes that it was told of."""
    requests, strikes = queue.SimpleQueue(), []
    requests.put(pb.PlayRequest(hello=pb.Hello(bot="bare")))
    with (
        listening_check("--variant", "wilderness", *options) as (check, address),
        Address.parse(address).channel() as channel,
    ):
        with suppress(grpc.RpcError):
            for batch in PlayServiceStub(channel).Play(iter(requests.get, None)):
                strikes += batch.strikes
                for decision in batch.decisions:
                    requests.put(answer(decision))
        requests.put(None)
        return json.loads(check.communicate()[0]), strikes


def test_an_id_in_place_of_an_index_is_illegal_and_ignoring_a_redirect_is_noted():
    def answer(decision):
        if decision.legal_actions[0] < 64:
            return pb.PlayRequest(failures=[pb.Failure(decision_id=decision.id, detail="Oops")])
        return pb.PlayRequest(decision_ids=[decision.id], choices=decision.legal_actions[:1])

    result, strikes = _checked(answer)
    texts = {problem["reason"]: problem["text"] for problem in result["problems"]}
    assert "not an action's id" in texts["illegal"]
    assert texts["exception"].startswith("Oops")
    assert [strike.forfeit for strike in strikes[:3]] == [False, False, True]
    assert "did not follow a redirect" in result["warnings"][0]


def test_a_silent_bot_is_late():
    result, _ = _checked(lambda decision: pb.PlayRequest(), "--move-time", "50ms")
    assert [(problem["reason"], problem["count"]) for problem in result["problems"]] == [
        ("late", 3)
    ]


def test_a_bot_that_hangs_up_fails():
    result, _ = _checked(lambda decision: None)
    assert "closed its stream" in result["stopped"]


def test_a_stream_without_a_hello_is_told_so():
    with (
        listening_check() as (_, address),
        Address.parse(address).channel() as channel,
        pytest.raises(grpc.RpcError, match="must be a hello"),
    ):
        list(PlayServiceStub(channel).Play(iter([pb.PlayRequest()])))


def test_a_port_in_use_gets_one_clear_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "is in use" in refusal("check", "--listen", "--port", port, apart=True)
