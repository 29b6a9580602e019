"""The rows of `test_access.py` for the routes under /play, by method and path.

Its arena has no table. `test_play.py` shows that one is closed to all but whoever opened it.
"""

from tests.support.visits import ACCOUNTS, Visit

VISITS = {
    ("GET", "/play"): Visit("/play", ACCOUNTS),
    ("POST", "/play"): Visit("/play", ACCOUNTS, {"rival": "greedy", "variant": "zelda"}),
    **{
        (method, "/play/{table}" + end): Visit(f"/play/1{end}", ACCOUNTS, statuses=(404,))
        for method, end in (
            ("GET", ""),
            ("GET", "/state.json"),
            ("POST", "/move"),
            ("POST", "/leave"),
        )
    },
}
