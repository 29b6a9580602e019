"""One bot, for its author and organisers: a version's trial, output and strikes, and the others."""

from typing import Any

from starlette.responses import Response

from unoarena import records
from unoarena._core.hosted_output import NEW_TRIAL
from unoarena._core.states import VersionState
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.analysis import reports
from unoarena_server.bots import registry
from unoarena_server.site import form_pages
from unoarena_server.site.author import standing
from unoarena_server.site.headers import saved_as
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.models import Analysis

_LISTED = 10


def _named(request: PageRequest) -> str:
    """`ada/sly`, with `@3` if the address has it."""
    return f"{request.text('owner')}/{request.text('bot')}"


def _versions(request: PageRequest, name: str, start: int, count: int) -> list[records.Version]:
    try:
        reply = request.call("ListVersions", bot=name, page_size=count, page_token=str(start))
    except InvalidInputError as error:
        raise NotFoundError(str(error)) from None
    return list(reply["versions"])


def named(request: PageRequest) -> records.Version:
    """The version of the address, if the viewer may see into it."""
    return _versions(request, _named(request), 0, 1)[0]


def analysis_of(
    request: PageRequest, version: records.Version
) -> tuple[Analysis | None, dict[str, Any]]:
    return reports.of_version(request.session, registry.resolve(request.session, version.name)[1])


def show(request: PageRequest) -> Response:
    version = named(request)
    bot = registry.find(request.session, version.bot)
    page = request.page(
        lambda start, count: _versions(request, bot.name, start, count), size=_LISTED
    )
    on_trial = version.state == VersionState.TRIAL
    places = [] if on_trial else standing.places(standing.ladders(request), version)
    is_own = bot.owner_id in request.caller.owners.values()
    entries = standing.entries(request) if is_own and version.current else []
    settling = standing.is_settling(version, places, entries)
    comparable = version.state == VersionState.READY and not settling
    pieces = request.call_for_all("ListOutput", bot=version.name) if version.hosted else []
    return request.render(
        "author/bot",
        bot=bot,
        version=version,
        page=page,
        places=places,
        comparison=standing.against_the_last(request, version, page.rows) if comparable else None,
        output="".join(piece.text for piece in pieces).rpartition(NEW_TRIAL)[2],
        entries=entries,
        analysis=analysis_of(request, version),
        is_own=is_own,
        may_choose=is_own or request.caller.at_least("admin"),
        live=on_trial or settling or "slow",
    )


def source(request: PageRequest) -> Response:
    archive = request.call("GetSource", version=_named(request))["archive"]
    headers = saved_as(f"{_named(request)}.zip")
    return Response(archive, headers=headers, media_type="application/zip")


def use(request: PageRequest) -> Response:
    version = request.call("UseVersion", version=_named(request))["version"]
    return request.redirect(link("me/bots", version.name), f"{version.name} is current.")


def retry(request: PageRequest) -> Response:
    version = request.call("RetryTrial", version=_named(request))["version"]
    return request.redirect(link("me/bots", version.name), f"{version.name} has a new trial.")


def retire(request: PageRequest) -> Response:
    name = named(request).bot

    def act() -> Response:
        request.call("RetireBot", bot=name)
        return request.redirect(link("me/bots", name), f"{name} is retired.")

    return form_pages.ask(
        request,
        act,
        title=f"Retire {name}?",
        text="It leaves every ladder, and is not entered in tournaments to come. Its results stay. "
        "Choosing one of its versions, or uploading a new one, brings it back.",
        button="Retire it",
        back=link("me/bots", name),
        danger=True,
    )
