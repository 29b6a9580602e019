"""Calls on bots and their versions."""

from dataclasses import replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.states import VersionState
from unoarena._core.uploads import archive
from unoarena._core.uploads.sdk_imports import imports_from_the_sdk
from unoarena.errors import ConflictError, InvalidInputError, NotFoundError, PermissionDeniedError
from unoarena.v1 import arena_pb2 as pb
from unoarena_server.accounts import audit
from unoarena_server.accounts.tokens import Caller
from unoarena_server.api.calls import Call, Reply, handles, page, page_size, page_start
from unoarena_server.bots import descriptions, registry, uploads
from unoarena_server.runtime import processes
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import Bot, Output, Upload, Version
from unoarena_server.tournaments.lifecycle import trials

_MOST_VERSIONS_A_PAGE = 50


def _find(session: Session, caller: Caller, text: str, others: str) -> tuple[Bot, int | None]:
    """A bot of the caller's own, or anybody's if the caller has the role `others`."""
    name, number = registry.split_version(text)
    bot = registry.find(session, name, caller.owners)
    if bot.owner_id not in caller.owners.values() and not caller.at_least(others):
        raise PermissionDeniedError(
            f"{bot.name} is not your bot. Only its author or an {others} may."
        )
    return bot, number


def _describe(
    session: Session, bot: Bot, version: Version, online: descriptions.Online | None = None
) -> records.Version:
    described = descriptions.describe(session, bot, version, online or descriptions.Online(session))
    return replace(described, trial_waiting_for=trials.waiting_for(session, bot, version))


def _upload(session: Session, bot: Bot, number: int | None) -> Version | None:
    """The version with this number, or else the bot's newest upload."""
    newest = select(func.max(Version.number)).filter_by(bot_id=bot.id, hosted=True)
    number = number or session.scalar(newest)
    return None if number is None else registry.find_version(session, bot, number)


@handles("ListBots", "author")
def list_bots(call: Call, request: pb.ListBotsRequest) -> Reply:
    size, (start,) = page_size(request), page_start(request)
    with call.database.read() as session:
        return page("bots", descriptions.summaries(session, start, size), size, start + size)


@handles("ListVersions", "author")
def list_versions(call: Call, request: pb.ListVersionsRequest) -> Reply:
    size, (start,) = min(page_size(request), _MOST_VERSIONS_A_PAGE), page_start(request)
    with call.database.read() as session:
        bot, number = _find(session, call.caller, request.bot, "organiser")
        query = select(Version).filter_by(bot_id=bot.id).order_by(Version.number.desc())
        if number is not None:
            query = query.filter_by(id=registry.find_version(session, bot, number).id)
        online = descriptions.Online(session)
        rows = session.scalars(query.offset(start).limit(size)).all()
        described = [_describe(session, bot, row, online) for row in rows]
        return page("versions", described, size, start + size)


@handles("GetEnvironment", "author")
def get_environment(call: Call, request: pb.GetEnvironmentRequest) -> Reply:
    with call.database.read() as session:
        found = Fleet.live(session).environment()
    return {"environment": replace(found, upload_limit=call.settings.upload_limit)}


@handles("SubmitBot", "author")
def submit_bot(call: Call, request: pb.SubmitBotRequest) -> Reply:
    name = registry.own_name(call.caller, request.bot)
    manifest = archive.inspect(request.archive, call.settings.upload_limit)
    with call.database.read() as session:
        needs = uploads.find_needs(session, name, manifest)
    data, digest = archive.as_stored(request.archive, manifest), manifest.digest
    from_the_house = imports_from_the_sdk(manifest.contents, "bots")
    with call.database.write() as session:
        if problem := processes.sandbox_problem(session):
            raise ConflictError(
                f"This arena cannot run uploads. {problem} `unoarena connect` still works."
            )
        # Taken in turn with the start of tournaments, so the receipt and the entry agree.
        now = database_now(session)
        bot = registry.own_bot(session, call.caller, name)
        version = registry.lookup_version(session, bot, digest, hosted=True)
        received_at = now
        if version is None:
            version = uploads.store(session, bot, data, digest, now)
            version.imports_house_bots = from_the_house
            trials.create(session, bot, version)
        elif trials.retry(session, call.caller, bot, version):
            received_at = version.received_at
        if needs:
            uploads.note_needs(version, needs)
        registry.choose(session, bot, version, now)
        return {"version": _describe(session, bot, version), "received_at": received_at}


@handles("RetryTrial", "author")
def retry_trial(call: Call, request: pb.RetryTrialRequest) -> Reply:
    with call.database.write() as session:
        bot, number = _find(session, call.caller, request.version, "organiser")
        version = _upload(session, bot, number)
        if version is None or not version.hosted:
            raise ConflictError(f"{request.version} is not an upload, and so has no trial.")
        if version.state == VersionState.REMOVED:
            registry.check_ready(bot, version)
        if version.state == VersionState.READY:
            raise ConflictError(
                f"{bot.name}@{version.number} has passed its trial. Name a version that failed. "
                f"See: unoarena bot show {bot.name} --all"
            )
        trials.retry(session, call.caller, bot, version)
        return {"version": _describe(session, bot, version)}


@handles("UseVersion", "author")
def use_version(call: Call, request: pb.UseVersionRequest) -> Reply:
    with call.database.write() as session:
        bot, number = _find(session, call.caller, request.version, "admin")
        version = registry.find_version(session, bot, number)
        registry.check_ready(bot, version)
        if bot.retired:
            registry.check_place(session, bot)
        registry.choose(session, bot, version)
        audit.record(session, call.caller, "use", bot.name, f"version {version.number}")
        return {"version": _describe(session, bot, version)}


@handles("RetireBot", "author")
def retire_bot(call: Call, request: pb.RetireBotRequest) -> Reply:
    with call.database.write() as session:
        bot, number = _find(session, call.caller, request.bot, "organiser")
        if bot.owner_id is None:
            raise ConflictError(f"{bot.name} is a house bot. Leave it out of your files instead.")
        if number is not None:
            raise InvalidInputError(
                f"A bot retires with all its versions: name it as {bot.name}. To go back to an "
                "earlier version, run: unoarena bot use NAME@2"
            )
        if not bot.retired:
            registry.retire(session, bot)
            audit.record(session, call.caller, "retire", bot.name)
        return {"bot": descriptions.summary(bot, None, descriptions.Online(session))}


@handles("ListOutput", "author")
def list_output(call: Call, request: pb.ListOutputRequest) -> Reply:
    size, (after,) = page_size(request), page_start(request)
    with call.database.read() as session:
        bot, number = _find(session, call.caller, request.bot, "organiser")
        version = _upload(session, bot, number)
        if version is None:
            raise NotFoundError(f"{bot.name} has no upload. A connected bot prints where it runs.")
        query = select(Output).where(Output.version_id == version.id, Output.id > after)
        rows = list(session.scalars(query.order_by(Output.id).limit(size)))
    output = [records.Output(version=version.number, time=row.time, text=row.text) for row in rows]
    return page("output", output, size, rows[-1].id if rows else 0)


@handles("GetSource", "author")
def get_source(call: Call, request: pb.GetSourceRequest) -> Reply:
    with call.database.read() as session:
        bot, number = _find(session, call.caller, request.version, "organiser")
        version = registry.find_version(session, bot, number)
        upload = session.get(Upload, version.id)
        if version.state == VersionState.REMOVED:
            raise NotFoundError(f"The code of {request.version} was removed with its author.")
        if upload is None:
            raise NotFoundError(
                f"{request.version} played from its author's machine, not as an upload."
            )
        return {"archive": upload.archive}
