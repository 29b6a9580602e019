"""The similarity report."""

import base64

from starlette.responses import Response
from wtforms import BooleanField, Form, MultipleFileField

from unoarena._core.similarity.handouts import check_handouts, handout_of
from unoarena._core.uploads import archive
from unoarena_server.site import form_pages, sent_forms
from unoarena_server.site.forms import File
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import tournaments


class _CompareForm(Form):
    handouts = MultipleFileField(
        "Hand-outs",
        description="Code that you gave the class, as files or zips. It is discounted.",
    )
    retry = BooleanField("Examine again the uploads whose examination failed")


def _packed(file: File) -> bytes:
    is_zip = file.name.lower().endswith(".zip")
    return handout_of(
        file.name, archive.inspect(file.data).contents if is_zip else {file.name: file.data}
    )


def show(request: PageRequest) -> Response:
    """The form asks for the examinations, and the page that it leads to follows them."""
    name, form = tournaments.find(request).row.name, _CompareForm(request.posted)

    def act() -> Response:
        handouts = [_packed(each) for each in request.files]
        check_handouts(handouts)
        request.call("CheckSimilarity", tournament=name, handouts=handouts, retry=form.retry.data)
        kept = {"tournament": name, "handouts": [base64.b64encode(x).decode() for x in handouts]}
        return request.redirect(
            link("console/tournaments", name, "similarity", report=request.form_key), kept=kept
        )

    if request.posted is not None and (done := form_pages.attempt(form, act)):
        return done
    key, report = request.text("report"), None
    asked = sent_forms.outcome(request.database, request.http, key) if key else None
    if asked and isinstance(asked.kept, dict) and asked.kept.get("tournament") == name:
        handouts = [base64.b64decode(each) for each in asked.kept["handouts"]]
        report = request.call("CheckSimilarity", tournament=name, handouts=handouts)["similarity"]
    live = bool(report and not report.done)
    return form_pages.show(request, "console/similarity", form, name=name, report=report, live=live)
