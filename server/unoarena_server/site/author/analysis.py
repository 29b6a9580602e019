"""Why a version loses, for its author and organisers."""

from starlette.responses import PlainTextResponse, Response

from unoarena.errors import ConflictError, NotFoundError
from unoarena_server.analysis import reports
from unoarena_server.analysis.analyst import can_analyse
from unoarena_server.bots import registry
from unoarena_server.runtime import queues
from unoarena_server.runtime.settings import Queue
from unoarena_server.site import charts
from unoarena_server.site.author import versions
from unoarena_server.site.headers import saved_as
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest


def show(request: PageRequest) -> Response:
    version = versions.named(request)
    row, report = versions.analysis_of(request, version)
    ends = [100 * cost[end] for cost in report.get("costs", ()) for end in ("low", "high")]
    return request.render(
        "author/analysis",
        version=version,
        row=row,
        report=report,
        attended=queues.is_attended(request.session, Queue.RATINGS),
        axis=charts.scale([0, *ends], 4, steps=5),
        live=bool(row and row.finished_at is None),
    )


def ask(request: PageRequest) -> Response:
    version = versions.named(request)
    if not can_analyse():
        raise ConflictError("This arena cannot analyse bots, since Numba is not installed on it.")
    with request.database.write() as session:
        reports.ask(session, registry.resolve(session, version.name)[1])
    return request.redirect(link("me/bots", version.name, "analysis"))


def tests(request: PageRequest) -> Response:
    _, report = versions.analysis_of(request, versions.named(request))
    if not report.get("examples"):
        raise NotFoundError("This version has no analysis with examples.")
    return PlainTextResponse(report["tests"], headers=saved_as("test_mistakes.py"))
