"""Who may make each call of the contract, and the limits that every call has."""

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.support.arena import unique
from tests.support.calls import METHODS, call, channel
from tests.support.waiting import wait_for
from unoarena import errors
from unoarena.v1 import arena_pb2 as pb

DENIED = grpc.StatusCode.PERMISSION_DENIED

# What any author may call, whoever's the tournament or the game. Every other call must refuse.
OPEN_TO_AUTHORS = {
    *(
        "GetCaller",
        "GetEnvironment",
        "ListBots",
        "ListRatings",
        "CompareBots",
        "GetGame",
        "ListGames",
    ),
    *("GetTournament", "ListTournaments", "ListMatches", "ListEntries"),
}
# What an author may call for their own account and bots.
FOR_THEIR_OWN = {
    *("RenewToken", "ListVersions", "SubmitBot", "RetryTrial", "UseVersion", "RetireBot"),
    *("ListOutput", "GetSource", "CreateChallenge", "CancelTournament"),
}


def refusal(arena, method, token, **fields):
    with pytest.raises(grpc.RpcError) as caught:
        call(arena, method, token, **fields)
    return caught.value


@pytest.mark.both_databases
def test_an_author_can_do_nothing_of_an_organisers_and_nothing_to_anothers_bots(arena):
    other = arena.connect()
    played = arena.play([other.bot, "greedy"], games=2).name
    (match,) = arena.admin.list_matches(played)
    about_them = {
        "name": other.author.account.name,
        "bot": other.bot,
        "version": f"{other.bot}@1",
        "first": other.bot,
        "second": "greedy",
        "rivals": ["greedy"],
        "games": 2,
        "new_name": "renamed",
        "until": "2100-01-01 12:00",
        "tournament": played,
        "matches": [match.id],
        "id": f"{match.id}-1",
        "file": arena.write_tournament(["random", "greedy"]).read_text(),
        "roster": b"name\nsomebody\n",
    }
    author = arena.author()
    before = arena.admin.audit_trail(), arena.admin.list_versions(other.bot)[0].received_at
    assert {method.name for method in METHODS} > OPEN_TO_AUTHORS
    for method in METHODS:
        fields = {k: v for k, v in about_them.items() if k in method.input_type.fields_by_name}
        if method.name in OPEN_TO_AUTHORS:
            call(arena, method.name, author.token, **fields)
        else:
            assert refusal(arena, method.name, author.token, **fields).code() is DENIED, method.name
    assert before == (
        arena.admin.audit_trail(),
        arena.admin.list_versions(other.bot)[0].received_at,
    )
    refused = arena.run("connect", "random", "--name", other.bot, token=author.token, ok=False)
    assert "is not your bot" in refused.stderr


@pytest.mark.parametrize("role", ["author", "organiser", "admin"])
def test_each_role_reaches_exactly_its_calls(arena, role):
    token = arena.admin_token if role == "admin" else arena.admin.add_user(unique(role), role).token
    denied = set()
    for method in METHODS:
        # Nothing has this name, so a call that is let through changes nothing.
        fields = {"name": "?"} if "name" in method.input_type.fields_by_name else {}
        try:
            call(arena, method.name, token, **fields)
        except grpc.RpcError as error:
            denied |= {method.name} if error.code() is DENIED else set()
    for_staff = {method.name for method in METHODS} - OPEN_TO_AUTHORS - FOR_THEIR_OWN
    assert denied == (for_staff if role == "author" else set())


def test_every_call_needs_a_token_but_health_and_reflection(arena):
    for method in METHODS:
        assert refusal(arena, method.name, None).code() is grpc.StatusCode.UNAUTHENTICATED
    with channel(arena) as plain:
        health = health_pb2_grpc.HealthStub(plain).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        reflected = ProtoReflectionDescriptorDatabase(plain)
        services = set(reflected.get_services())
        assert {"unoarena.v1.ArenaService", "unoarena.v1.PlayService"} < services
        assert not any("Referee" in service for service in services)
        described = reflected.FindFileContainingSymbol("unoarena.v1.ArenaService")
        assert len(described.service[0].method) == len(METHODS)


@pytest.mark.both_databases
def test_an_organiser_manages_authors_and_only_an_admin_manages_staff(arena):
    teacher, colleague = (arena.admin.add_user(unique("staff"), "organiser") for _ in range(2))
    client, peer = arena.client(teacher.token), colleague.account.name
    student = client.add_user(unique("student"), group="One").account.name
    changed = client.update_user(student, group="Two", max_bots=1)
    assert (changed.group, changed.max_bots, changed.max_uploads) == ("two", 1, 100)
    client.revoke_tokens(student)
    assert arena.client(client.renew_token(student).token).whoami() == changed
    for forbidden in (
        lambda: client.add_user(unique("staff"), "organiser"),
        lambda: client.update_user(student, role="admin"),
        lambda: client.update_user(peer, max_bots=0),
        lambda: client.renew_token("admin"),
        lambda: client.revoke_tokens(peer),
        lambda: client.rename_user(peer, unique("staff")),
        lambda: client.remove_user(peer),
    ):
        with pytest.raises(errors.PermissionDeniedError):
            forbidden()
    roster = f"name\n{unique('new')}\n{peer}\n".encode()
    assert "Line 3" in refusal(arena, "ImportRoster", teacher.token, roster=roster).details()
    done = [(e.account, e.action) for e in client.audit_trail(student)]
    actions = ("add-user", "set-group", "set-quota", "revoke-tokens", "renew-token")
    assert done == [(teacher.account.name, action) for action in actions]


def test_the_only_admin_cannot_lock_everybody_out(arena):
    with pytest.raises(errors.ConflictError, match="only admin"):
        arena.admin.update_user("admin", role="author")
    with pytest.raises(errors.ConflictError, match="lock you out"):
        arena.admin.revoke_tokens("admin")
    with pytest.raises(errors.ConflictError, match="lock you out"):
        arena.admin.remove_user("admin")


@pytest.mark.parametrize("command", ["revoke", "renew"])
def test_ending_a_token_closes_its_open_stream(arena, command):
    bot = arena.connect()
    arena.run("user", command, bot.author.account.name)
    assert bot.wait(60) == 1
    assert "The token was revoked" in bot.log.read_text()
    wait_for(lambda: not arena.is_online(bot.bot))
    with pytest.raises(errors.AuthenticationError):
        arena.client(bot.author.token).whoami()


def test_a_bot_past_the_quota_is_refused(arena):
    author = arena.author()
    arena.run("user", "set", author.account.name, "--max-bots", 1)
    arena.connect(author=author)
    said = arena.run("connect", "random", "--name", "two", token=author.token, ok=False).stderr
    assert "quota of 1 bot." in said


@pytest.mark.parametrize(
    ("method", "fields", "message"),
    [
        ("ListBots", {"page_size": 1001}, "1,000 items at most"),
        ("ListBots", {"page_token": "-1"}, "page token"),
        ("ListGames", {"page_token": "7", "tournament": "t"}, "page token"),
        ("CreateAccount", {"name": "x" * 1001}, "limit is 1,000"),
        ("CreateAccount", {"name": "a", "group": "g" * 65}, "limit is 64"),
        ("CreateAccount", {"name": "a", "role": "teacher"}, "Unknown role"),
        ("GetTournament", {"tournament": "a\0b"}, "NUL"),
        ("GetGame", {"id": "1-" + "9" * 30}, "not a game's id"),
        ("ImportRoster", {"roster": bytes(3 << 20)}, "limit is 2,097,152"),
        ("ImportRoster", {"roster": bytes(5 << 20)}, "limit is 4,194,304"),
        ("CreateTournament", {"file": "#" * (2 << 20)}, "limit is 1,048,576"),
        ("CreateTournament", {"file": "a." * 400_000 + "a = 1"}, "no tournament file"),
        ("CreateTournament", {"file": "[" + "a." * 4000 + "a]"}, "no tournament file"),
        ("RepeatMatches", {"matches": range(5001)}, "At most 5,000"),
        ("RepeatMatches", {}, "one or more"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
@pytest.mark.both_databases
def test_a_request_past_a_limit_is_refused_in_words(arena, method, fields, message):
    assert message in refusal(arena, method, arena.admin_token, **fields).details()


def test_bytes_that_are_no_request_are_refused(arena):
    metadata = [("authorization", f"Bearer {arena.admin_token}")]
    with channel(arena) as plain, pytest.raises(grpc.RpcError) as caught:
        plain.unary_unary("/unoarena.v1.ArenaService/ListBots")(b"\xff" * 9, metadata=metadata)
    assert caught.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert pb.ListBotsRequest.__name__ in caught.value.details()


@pytest.mark.both_databases
def test_a_retry_with_the_same_request_id_creates_nothing_twice(arena):
    token, name, listed = arena.admin_token, unique("person"), unique("listed")
    requests = {
        "CreateAccount": {"name": name},
        "ImportRoster": {"roster": f"name\n{listed}\n".encode()},
        "CreateTournament": {"file": arena.write_tournament(["random", "greedy"]).read_text()},
    }
    account, roster, tournament = (
        [call(arena, method, token, request_id="once", **fields) for _ in range(2)]
        for method, fields in requests.items()
    )
    assert tournament[0].tournament.name == tournament[1].tournament.name
    for lost, kept, who in (
        (account[0].token, account[1].token, name),
        (roster[0].tokens[0], roster[1].tokens[0], listed),
    ):
        assert arena.client(kept).whoami().name == who
        with pytest.raises(errors.AuthenticationError):
            arena.client(lost).whoami()
    colleague = arena.admin.add_user(unique("staff"), "organiser").token
    for method in ("CreateAccount", "CreateTournament"):
        for caller, request_id in ((token, "other"), (token, ""), (colleague, "once")):
            error = refusal(arena, method, caller, request_id=request_id, **requests[method])
            assert error.code() is grpc.StatusCode.FAILED_PRECONDITION


@pytest.mark.both_databases
def test_small_pages_give_the_same_list_as_one_large_page(arena):
    bot = arena.connect()
    for version in ("b", "c"):
        arena.connect("random", "--version", version, author=bot.author)
    played = arena.play([bot.bot, "random", "greedy"], games=5).name
    arena.play(["random", "greedy"], games=2, variants=["zelda"])
    given = {"tournament": played, "bot": bot.bot}
    classmate = arena.author().account.name
    for name in (bot.author.account.name, classmate):
        arena.admin.update_user(name, group=played)
    # Only an upload has output.
    for method in (m for m in METHODS if m.name.startswith("List") and m.name != "ListOutput"):
        fields = {k: v for k, v in given.items() if k in method.input_type.fields_by_name}
        items = method.output_type.fields[0].name
        whole = getattr(
            call(arena, method.name, arena.admin_token, page_size=1000, **fields), items
        )
        assert len(whole) > 1, method.name
        for size in (1, 4):
            found, page_token = [], ""
            while not found or page_token:
                page = {"page_size": size, "page_token": page_token}
                reply = call(arena, method.name, arena.admin_token, **page, **fields)
                assert len(getattr(reply, items)) <= size
                found += getattr(reply, items)
                page_token = reply.next_page_token
                if len(found) >= 40:
                    break
            assert found == list(whole)[: len(found) if page_token else None], method.name
