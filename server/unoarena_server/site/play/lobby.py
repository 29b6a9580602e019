"""The page that opens a table, and lists the viewer's own."""

from itertools import cycle, islice

import wtforms
from starlette.responses import Response
from wtforms import SelectChoice
from wtforms.validators import InputRequired, Length, NumberRange, Optional

from unoarena._core.text import printable
from unoarena.rules import VARIANTS
from unoarena_server.site import choices, errors
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.play import tables
from unoarena_server.tournaments.lifecycle import challenges, sittings

_LISTED = 10
_LONGEST_NAME = 200


def _cleaned(text: str | None) -> str:
    return printable(text or "").strip()


class _Form(wtforms.Form):
    # The arena checks the names, so that a link may give any version or variant.
    rival = wtforms.SelectField(
        "Rival", [InputRequired(), Length(max=_LONGEST_NAME)], validate_choice=False
    )
    variant = wtforms.SelectField("Variant", [Length(max=_LONGEST_NAME)], validate_choice=False)
    seats = wtforms.SelectField(
        "Seats",
        coerce=int,
        default=2,
        choices=[SelectChoice(str(n)) for n in range(2, challenges.MAX_RIVALS + 2)],
        description="Yours included. A rival can fill several.",
    )
    scoring = wtforms.SelectField("Scoring", default="round", choices=choices.SCORINGS)
    target = wtforms.IntegerField(
        "Target",
        [Optional(), NumberRange(1, challenges.MAX_TARGET)],
        default=500,
        description="In points. A single round needs none.",
    )
    others = wtforms.FieldList(
        wtforms.StringField("Rival", [Length(max=_LONGEST_NAME)]),
        min_entries=challenges.MAX_RIVALS - 1,
        max_entries=challenges.MAX_RIVALS - 1,
    )

    def terms(self) -> sittings.Terms:
        """The table grows to hold every rival that is named, and they take its seats in turn."""
        named = [name for name in map(_cleaned, [self.rival.data, *self.others.data]) if name]
        rivals = list(islice(cycle(named), max(len(named), self.seats.data - 1)))
        variant, target = _cleaned(self.variant.data), self.target.data or 500
        return sittings.Terms(rivals, variant, self.scoring.data, target)


def _form(request: PageRequest) -> _Form:
    rival, variant = request.text("rival") or "greedy", request.text("variant") or VARIANTS[0]
    return _Form(request.posted, rival=rival, variant=variant)


def _page(request: PageRequest, form: _Form, status: int = 200) -> Response:
    rivals = sittings.rivals(request.session)
    offers = [*map(SelectChoice, rivals)], choices.variants(request.session)
    for field, offered in zip((form.rival, form.variant), offers, strict=True):
        is_other = field.data and field.data not in [each.value for each in offered]
        field.choices = [*offered, SelectChoice(field.data)] if is_other else offered
    own = tables.latest(request, _LISTED)
    return request.render("lobby", status, form=form, rivals=rivals, tables=own)


def show(request: PageRequest) -> Response:
    return _page(request, _form(request))


def open_table(request: PageRequest) -> Response:
    form = _form(request)
    if not form.validate():
        return _page(request, form, 400)
    sitter, owners = tables.sitter(request), request.viewer.owners if request.viewer else {}
    try:
        with request.database.write() as session:
            match = sittings.create(session, sitter, owners, form.terms())
    except errors.REFUSALS as error:
        form.form_errors.append(errors.in_words(error))
        return _page(request, form, errors.status_of(error))
    tables.bridge(request).seat(match)
    return request.redirect(link("play", match))
