"""One Play stream, on which the site plays a person's seat."""

import queue
import threading
import time
from dataclasses import replace

import grpc

from unoarena._core.login import Login
from unoarena.errors import InvalidInputError, UnoArenaError
from unoarena.v1 import play_pb2 as pb
from unoarena_server.site.play.seat import Listener, Seat
from unoarena_server.store.models import PERSON


class Stream:
    """It reads on a thread of its own, and is never opened again once it has ended."""

    def __init__(self, match: int, login: Login) -> None:
        self.ended_at: float | None = None
        self.problem = ""
        """Why the arbiter could not be reached, if it never answered."""
        self._listener = Listener()
        self._lock = threading.Lock()
        self._requests: queue.SimpleQueue[pb.PlayRequest | None] = queue.SimpleQueue()
        # With one `process` for all, the arbiter gives the seat to the latest stream at once.
        hello = pb.Hello(bot=PERSON, fingerprint=str(match), max_games=1, process=match)
        hello.understands.SetInParent()
        self._requests.put(pb.PlayRequest(hello=hello))
        threading.Thread(target=self._run, args=(login,), name="seat", daemon=True).start()

    @property
    def seat(self) -> Seat | None:
        return self._listener.seat

    def answer(self, deal: str, move: int, action: str) -> None:
        """Nothing happens if the game has moved on, as after a click in another tab."""
        with self._lock:
            seat = self.seat
            if not (seat and seat.question and (seat.deal, len(seat.events)) == (deal, move)):
                return
            legal = [each.name for each in seat.question.actions]
            if action not in legal:
                raise InvalidInputError(f"You cannot do that now. You may: {', '.join(legal)}.")
            self._listener.seat = replace(seat, question=None)
            ids, choices = [seat.question.id], [legal.index(action)]
            self._requests.put(pb.PlayRequest(decision_ids=ids, choices=choices))

    def close(self) -> None:
        """The arbiter ends a stream that sends no more, and keeps its seat for another."""
        self._requests.put(None)

    def _run(self, login: Login) -> None:
        answered = False
        try:
            with login.address.channel() as channel:
                play = channel.stream_stream(
                    "/unoarena.v1.PlayService/Play",
                    pb.PlayRequest.SerializeToString,
                    pb.PlayResponse.FromString,
                )
                for batch in play(iter(self._requests.get, None), metadata=login.metadata):
                    answered = True
                    with self._lock:
                        self._listener.hear(batch, time.monotonic())
        except grpc.RpcError as error:
            self.problem = "" if answered else str(login.address.explain(error))
        except UnoArenaError as error:
            self.problem = str(error)
        finally:
            self.close()
            self.ended_at = time.monotonic()
