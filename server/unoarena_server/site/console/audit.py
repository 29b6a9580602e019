"""The audit trail."""

from starlette.responses import Response

from unoarena_server.site.page_request import PageRequest


def show(request: PageRequest) -> Response:
    subject = request.text("subject")
    entries = request.call_for_all("ListAuditEntries", subject=subject)
    return request.render("console/audit", subject=subject, page=request.page_of(entries[::-1]))
