"""The Python client: everything that the command can do with an arena."""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc

from unoarena import records
from unoarena._core.address import Address
from unoarena._core.extras import needing
from unoarena._core.game_log import GameLog
from unoarena._core.login import Login, find_login, read_invitation, sign_in_link
from unoarena._core.luck import ranks_without_luck
from unoarena._core.luck_verification import LuckCheck
from unoarena._core.messages import to_record
from unoarena._core.similarity.handouts import check_handouts, pack_handout
from unoarena._core.states import VersionState
from unoarena._core.text import decode, read_bytes, to_utf8
from unoarena._core.uploads.archive import pack
from unoarena._core.uploads.layout import whole_bot
from unoarena._core.variant_files import variant_files_in
from unoarena._core.verification import verify_games
from unoarena.errors import InvalidInputError, NotFoundError, UnavailableError
from unoarena.rules import get_variant
from unoarena.v1 import arena_pb2 as pb

R = TypeVar("R")

_SERVICE = pb.DESCRIPTOR.services_by_name["ArenaService"].full_name
_CALL_SECONDS = 120.0
_RETRY_SECONDS = 30.0
_PAGE_SIZE = 1000
_MAX_ROSTER_BYTES = 2 << 20


class Client:
    """A connection to an arena.

    Without arguments it finds the arena as the command does: `UNOARENA_SERVER` and
    `UNOARENA_TOKEN`, then what `unoarena login` saved, then the arena in the default data folder.
    Failures are raised as the classes in `unoarena.errors`. Once the arena has answered, a call
    rides out a restart of up to 30 seconds.
    """

    def __init__(self, server: str | None = None, token: str | None = None) -> None:
        self._login = find_login(server, token)
        self._channel = self._login.address.channel()
        self._has_answered = False

    @classmethod
    def from_invitation(cls, invitation: str) -> Self:
        login = read_invitation(invitation)
        return cls(str(login.address), login.token)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Accounts

    def whoami(self) -> records.Account:
        return to_record(records.Account, self._call("GetCaller").account)

    def add_user(self, name: str, role: str = "author", group: str = "") -> records.Credentials:
        reply = self._call("CreateAccount", name=name, role=role, group=group, request_id=_new_id())
        return self._credentials(reply.account, reply.token, reply)

    def import_roster(
        self,
        file: str | os.PathLike[str],
        *,
        encoding: str | None = None,
        name_columns: Sequence[str] = (),
        id_column: str = "",
        group_columns: Sequence[str] = (),
        team_column: str = "",
        anonymous: bool = False,
        dry_run: bool = False,
    ) -> records.RosterImport:
        """Keep the result's invitations: the arena cannot show them again.

        A file that is not UTF-8, UTF-16 or Windows-1252 needs its `encoding`, such as "cp1250".
        Columns need naming only where the arena does not find them.
        """
        data = read_bytes(Path(file), "roster", _MAX_ROSTER_BYTES)
        if encoding and not data.startswith(b"PK\x03\x04"):
            data = to_utf8(data, encoding)
        reply = self._call(
            "ImportRoster",
            roster=data,
            request_id=_new_id(),
            name_columns=_listed(name_columns),
            id_column=id_column,
            group_columns=_listed(group_columns),
            team_column=team_column,
            anonymous=anonymous,
            dry_run=dry_run,
        )
        pairs = zip(reply.created, reply.tokens, strict=not dry_run)
        return records.RosterImport(
            created=tuple(self._credentials(each, token, reply) for each, token in pairs),
            updated=tuple(reply.updated),
            unchanged=reply.unchanged,
            new=tuple(to_record(records.Account, each) for each in reply.created),
            skipped=tuple(to_record(records.SkippedRow, each) for each in reply.skipped),
            layout=reply.layout,
        )

    def list_users(self) -> list[records.Account]:
        return list(self._list(records.Account, "ListAccounts"))

    def update_user(
        self,
        name: str,
        *,
        role: str | None = None,
        group: str | None = None,
        max_bots: int | None = None,
        max_uploads: int | None = None,
        add_groups: Sequence[str] = (),
        team: str | None = None,
        max_challenge_games: int | None = None,
    ) -> records.Account:
        """Change what is given. `group` replaces all its groups; an empty one or `team` is none."""
        reply = self._call(
            "UpdateAccount",
            name=name,
            role=role,
            group=group,
            add_groups=_listed(add_groups),
            team=team,
            max_bots=max_bots,
            max_uploads=max_uploads,
            max_challenge_games=max_challenge_games,
        )
        return to_record(records.Account, reply.account)

    def rename_user(self, name: str, new_name: str) -> records.Account:
        reply = self._call("RenameAccount", name=name, new_name=new_name)
        return to_record(records.Account, reply.account)

    def remove_user(self, name: str) -> str:
        """Erase an account's details and code for good. Return what stands for it in results."""
        return str(self._call("RemoveAccount", name=name).placeholder)

    def renew_token(self, name: str = "") -> records.Credentials:
        """Replace an account's tokens with a new one. For your own, this client moves on to it."""
        mine = self.whoami().name
        reply = self._call("RenewToken", name=name)
        if reply.account.name == mine:
            self._login = Login(self._login.address, reply.token)
        return self._credentials(reply.account, reply.token, reply)

    def revoke_tokens(self, name: str) -> None:
        self._call("RevokeTokens", name=name)

    def audit_trail(self, subject: str = "") -> list[records.AuditEntry]:
        return list(self._list(records.AuditEntry, "ListAuditEntries", subject=subject))

    # Bots

    def list_bots(self) -> list[records.BotSummary]:
        return list(self._list(records.BotSummary, "ListBots"))

    def list_versions(self, bot: str) -> list[records.Version]:
        """Newest first. `NAME@3` gives that version alone."""
        return list(self._list(records.Version, "ListVersions", bot=bot))

    def connect(
        self, bot: str, name: str = "", *, version: str = "", max_games: int | None = None
    ) -> None:
        """Play a bot (`file.py`, a folder, a zip or `module:Class`) here until interrupted."""
        from unoarena._play.connect import connect

        connect(self._login, self._own_versions, bot, name, version, max_games)

    def _own_versions(self, name: str) -> list[records.Version]:
        account = self.whoami()
        owner = account.team or account.name
        try:
            return self.list_versions(name if "/" in name else f"{owner}/{name}")
        except NotFoundError:
            return []

    def get_environment(self, *, timeout: float = _CALL_SECONDS) -> records.Environment:
        """The Python, packages and languages that uploads can use."""
        return to_record(records.Environment, self._call("GetEnvironment", timeout).environment)

    def submit(self, path: str | os.PathLike[str], name: str) -> records.Receipt:
        """Upload a file, a folder or a zip. `wait_for_trial` gives the verdict."""
        archive = pack(whole_bot(Path(path)), self._call("GetCaller").upload_limit)
        reply = self._call("SubmitBot", bot=name, archive=archive)
        version = to_record(records.Version, reply.version)
        return records.Receipt(version=version, received_at=reply.received_at.ToDatetime(UTC))

    def wait_for_trial(
        self, version: str, on_progress: Callable[[records.Version], object] | None = None
    ) -> records.Version:
        return _poll(
            lambda: self.list_versions(version)[0],
            lambda v: v.state != VersionState.TRIAL,
            on_progress,
        )

    def retry_trial(self, version: str) -> records.Version:
        """Give a failed upload a new trial. It keeps the time at which it was received."""
        return to_record(records.Version, self._call("RetryTrial", version=version).version)

    def use_version(self, version: str) -> records.Version:
        return to_record(records.Version, self._call("UseVersion", version=version).version)

    def retire_bot(self, bot: str) -> records.BotSummary:
        """Submitting it again, or choosing one of its versions, brings it back."""
        return to_record(records.BotSummary, self._call("RetireBot", bot=bot).bot)

    def bot_logs(self, bot: str) -> list[records.Output]:
        return list(self._list(records.Output, "ListOutput", bot=bot))

    def get_source(self, version: str) -> bytes:
        """An uploaded version's files, as a zip."""
        return bytes(self._call("GetSource", version=version).archive)

    # Tournaments

    def challenge(
        self,
        bot: str,
        *rivals: str,
        games: int = 500,
        variant: str = "",
        scoring: str = "",
        target: int = 0,
    ) -> records.Tournament:
        """Start an unrated match in the arena. It is followed and exported as a tournament is."""
        rules = {"variant": _variant_key(variant), "scoring": scoring, "target": target}
        return self._tournament(
            "CreateChallenge", bot=bot, rivals=rivals, games=games, request_id=_new_id(), **rules
        )

    def create_tournament(self, file: str | os.PathLike[str]) -> records.Tournament:
        """Create a tournament, a series or a ladder from a TOML file. It does not wait."""
        return self._tournament("CreateTournament", request_id=_new_id(), **_read_file(file))

    def estimate_tournament(self, file: str | os.PathLike[str]) -> records.Estimate:
        reply = self._call("EstimateTournament", **_read_file(file))
        return to_record(records.Estimate, reply.estimate)

    def edit_tournament(self, file: str | os.PathLike[str]) -> records.Tournament:
        return self._tournament("UpdateTournament", **_read_file(file))

    def list_tournaments(self) -> list[records.Tournament]:
        return list(self._list(records.Tournament, "ListTournaments"))

    def get_tournament(self, name: str) -> records.Tournament:
        return self._tournament("GetTournament", tournament=name)

    def wait_for_tournament(
        self, name: str, on_progress: Callable[[records.Tournament], object] | None = None
    ) -> records.Tournament:
        """Wait until it is finished or cancelled. A series or a ladder has to be ended first."""
        return _poll(lambda: self.get_tournament(name), lambda found: found.over, on_progress)

    def pause_tournament(self, name: str) -> records.Tournament:
        return self._tournament("PauseTournament", tournament=name)

    def resume_tournament(self, name: str) -> records.Tournament:
        return self._tournament("ResumeTournament", tournament=name)

    def cancel_tournament(self, name: str) -> records.Tournament:
        return self._tournament("CancelTournament", tournament=name)

    def disqualify(self, tournament: str, bot: str, reason: str = "") -> records.Tournament:
        return self._tournament("DisqualifyBot", tournament=tournament, bot=bot, reason=reason)

    def grant_version(self, tournament: str, version: str) -> records.Tournament:
        return self._tournament("GrantVersion", tournament=tournament, version=version)

    def admit(self, tournament: str, bot: str) -> records.Tournament:
        """Let a bot join a round-robin or a gauntlet, even one that has started."""
        return self._tournament("AdmitBot", tournament=tournament, bot=bot)

    def extend_deadline(
        self, tournament: str, author: str, until: datetime | str
    ) -> records.Tournament:
        """A time without an offset is on the tournament's clocks."""
        return self._tournament(
            "ExtendDeadline", tournament=tournament, name=author, until=str(until)
        )

    def list_entries(self, tournament: str = "") -> list[records.Entry]:
        """Who is in, and why not. Without a name, your own entries in all that are unfinished."""
        return list(self._list(records.Entry, "ListEntries", tournament=tournament))

    def list_matches(self, tournament: str, bot: str = "") -> list[records.Match]:
        name = self._played(tournament)
        return list(self._list(records.Match, "ListMatches", tournament=name, bot=bot))

    def repeat_matches(self, matches: Iterable[int]) -> list[records.Match]:
        """Void matches of one tournament, and return those that are played in their place."""
        reply = self._call("RepeatMatches", matches=list(matches))
        return [to_record(records.Match, match) for match in reply.matches]

    # Results

    def leaderboard(
        self,
        variant: str = "",
        *,
        seats: int = 0,
        scoring: str = "",
        target: int = 0,
        all_versions: bool = False,
    ) -> list[records.Rating]:
        """Ratings, pool by pool and best first. What is left out matches every pool."""
        pool = _pool(variant, seats, scoring, target)
        return list(self._list(records.Rating, "ListRatings", all_versions=all_versions, **pool))

    def compare(
        self,
        first: str,
        second: str,
        variant: str = "",
        *,
        seats: int = 0,
        scoring: str = "",
        target: int = 0,
    ) -> records.Comparison:
        """How far one bot or version is ahead of another. What is left out matches every pool."""
        pool = _pool(variant, seats, scoring, target)
        reply = self._call("CompareBots", first=first, second=second, **pool)
        return to_record(records.Comparison, reply.comparison)

    def get_game(self, game: str) -> GameLog:
        stored = self._call("GetGame", id=game).game
        if not stored.log:
            raise NotFoundError(f"The log of game {game} has been pruned. Its result still counts.")
        return GameLog.from_bytes(stored.log)

    def iter_games(
        self, tournament: str, *, include_void: bool = False, bot: str = ""
    ) -> Iterator[records.StoredGame]:
        """Any number of games, a page at a time: all of them, or one version's."""
        name = self._played(tournament)
        return self._list(
            records.StoredGame, "ListGames", tournament=name, include_void=include_void, bot=bot
        )

    def verify(
        self,
        tournament: str,
        on_progress: Callable[[int], object] | None = None,
        *,
        luck: bool | None = None,
    ) -> int:
        """Check every log by its seed, the rules and the stored results; return how many.

        With `luck`, the luck that is stored is measured again, which needs Numba. That is the
        default if the places go by it. Raises LogError, naming the games that fail.
        """
        shown, check = self.get_tournament(self._played(tournament)), None
        if ranks_without_luck(shown) if luck is None else luck:
            with needing("Checking luck", "sim"):
                from unoarena import analysis
            check = LuckCheck(shown, analysis.luck)
        matches = self.list_matches(shown.name)
        games = self.iter_games(shown.name, include_void=True)
        return verify_games(matches, games, on_progress, check)

    def similarity(
        self,
        tournament: str,
        *,
        handouts: Iterable[str | os.PathLike[str]] = (),
        retry: bool = False,
        on_progress: Callable[[records.Similarity], object] | None = None,
    ) -> records.Similarity:
        """Wait for the arena to compare the uploads. `handouts` are paths of code to discount."""
        paths = [handouts] if isinstance(handouts, str | os.PathLike) else handouts
        zips = [pack_handout(Path(path)) for path in paths]
        check_handouts(zips)
        fields = {"tournament": self._played(tournament), "handouts": zips}
        retries = iter([retry])

        def ask() -> records.Similarity:
            reply = self._call("CheckSimilarity", retry=next(retries, False), **fields)
            return to_record(records.Similarity, reply.similarity)

        return _poll(ask, lambda found: found.done, on_progress)

    def _played(self, tournament: str) -> str:
        """A series' name stands for its latest run, which must not change between two pages."""
        return self.get_tournament(tournament).latest_run or tournament

    def _credentials(self, account: Any, token: str, reply: Any) -> records.Credentials:
        login = Login(Address.parse(reply.server) if reply.server else self._login.address, token)
        return records.Credentials(
            account=to_record(records.Account, account),
            token=token,
            invitation=login.invitation,
            link=reply.site and sign_in_link(reply.site, token),
        )

    def _tournament(self, method: str, **fields: object) -> records.Tournament:
        return to_record(records.Tournament, self._call(method, **fields).tournament)

    def _list(self, kind: type[R], method: str, **fields: object) -> Iterator[R]:
        token = ""
        while True:
            page = self._call(method, page_size=_PAGE_SIZE, page_token=token, **fields)
            for item in getattr(page, page.DESCRIPTOR.fields[0].name):
                yield to_record(kind, item)
            if not (token := page.next_page_token):
                return

    def _call(self, method: str, timeout: float = _CALL_SECONDS, /, **fields: object) -> Any:
        request_type, response_type = (getattr(pb, method + x) for x in ("Request", "Response"))
        try:
            request = request_type(**fields)
        except (ValueError, TypeError) as problem:
            raise InvalidInputError(f"That cannot be sent to the arena: {problem}") from None
        call = self._channel.unary_unary(
            f"/{_SERVICE}/{method}", request_type.SerializeToString, response_type.FromString
        )
        give_up = time.monotonic() + (_RETRY_SECONDS if self._has_answered else 0)
        while True:
            try:
                reply = call(request, timeout=timeout, metadata=self._login.metadata)
            except grpc.RpcError as failure:
                error = self._login.address.explain(failure)
                if not isinstance(error, UnavailableError) or time.monotonic() >= give_up:
                    raise error from None
                time.sleep(0.25)
            else:
                self._has_answered = True
                return reply


def _pool(variant: str, seats: int, scoring: str, target: int) -> dict[str, object]:
    return {"variant": _variant_key(variant), "seats": seats, "scoring": scoring, "target": target}


def _variant_key(variant: str) -> str:
    return get_variant(variant).key if variant.lower().endswith(".toml") else variant


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _new_id() -> str:
    return uuid.uuid4().hex


def _poll(
    fetch: Callable[[], R], done: Callable[[R], bool], on_progress: Callable[[R], object] | None
) -> R:
    while True:
        asked = time.monotonic()
        found = fetch()
        if on_progress:
            on_progress(found)
        if done(found):
            return found
        # A large answer is asked for less often, so that watching costs the arena little.
        time.sleep(min(2.0, 0.1 + 15 * (time.monotonic() - asked)))


def _read_file(file: str | os.PathLike[str]) -> dict[str, object]:
    """A tournament file's text, with the variant files that it names, found beside it."""
    path = Path(file)
    text = decode(read_bytes(path, "tournament file")).text
    definitions = {n: get_variant(path.parent / n).definition for n in variant_files_in(text)}
    return {"file": text, "variant_definitions": definitions}
