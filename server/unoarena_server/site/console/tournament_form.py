"""A new tournament, series or ladder from a form, which writes a file for the arena to check."""

import re
from typing import Any
from zoneinfo import available_timezones

import tomli_w
from starlette.responses import Response
from wtforms import BooleanField, Form, IntegerField, SelectField, SelectMultipleField, StringField
from wtforms.validators import InputRequired, Optional
from wtforms.widgets import DateTimeLocalInput

from unoarena.bots import HOUSE_BOTS
from unoarena_server.accounts.teams import Directory
from unoarena_server.site import choices, form_pages
from unoarena_server.site.console import tournament_file
from unoarena_server.site.errors import REFUSALS, in_words
from unoarena_server.site.page_request import PageRequest
from unoarena_server.validation.error_list import MistakesInFileError

_GROUPS_FIRST = "groups"
_FORMATS = {
    "round-robin": "Round-robin: everybody meets everybody",
    "swiss": "Swiss: like meets like, for a large field",
    "knockout": "Knockout",
    _GROUPS_FIRST: "Groups, then a knockout",
}
_NOT_FOR = {
    "tournament": ("schedule", "precision"),
    "series": ("entry_deadline", "starts_at", "precision"),
    "ladder": ("format", "groups", "advance", "legs", "games", "starts_at", "schedule"),
}
# Mistakes that the arena does not put under a key, by how they start.
_UNKEYED = {
    "Unknown bot": "bots",
    "Unknown group": "entrants",
    "There is already": "name",
    "starts_at ": "starts_at",
}


class _TournamentForm(Form):
    name = StringField(
        "Name", [InputRequired("Give it a name.")], description="One word, such as `week-1`."
    )
    entrants = SelectField("Who is entered")
    bots = StringField("Bots", description="Such as `ada/sly, bo/bully@2, greedy`.")
    yardsticks = SelectMultipleField(
        "Yardsticks",
        choices=choices.labelled({name: name for name in HOUSE_BOTS}),
        description="House bots that play, but take no place. Marks can go by them.",
    )
    one_per_author = BooleanField("Only each author’s latest bot", default=True)
    hosted_only = BooleanField("Only uploads")
    forbid_house_imports = BooleanField("No upload that imports the house bots")
    variants = SelectMultipleField(
        "Variants", [InputRequired("Tick at least one.")], default=["wilderness"]
    )
    format = SelectField("Format", choices=choices.labelled(_FORMATS))
    groups = IntegerField("Groups", [Optional()], default=4)
    advance = IntegerField(
        "How many go on", [Optional()], default=8, description="Over all the groups."
    )
    legs = IntegerField("Legs", [Optional()], description="Unless set, enough to find a winner.")
    games = IntegerField(
        "Games in each match", [InputRequired("Give a number, such as 200.")], default=200
    )
    precision = IntegerField(
        "Precision",
        [Optional()],
        default=15,
        description="It plays until each rating is known to within this many Elo.",
    )
    ranking = SelectField(
        "Places go by",
        choices=choices.labelled({"wins": "Wins", "luck-adjusted": "Wins without luck"}),
        default="wins",
        description="Without luck, fewer games tell bots apart. It takes time to measure.",
    )
    seats = IntegerField("Seats at a table", [Optional()], default=2)
    scoring = SelectField("Scoring", choices=choices.SCORINGS)
    target = IntegerField("Target", [Optional()], default=500)
    entry_deadline = StringField(
        "Deadline", widget=DateTimeLocalInput(), description="A later version is not entered."
    )
    starts_at = StringField(
        "Start",
        widget=DateTimeLocalInput(),
        description="Unless set, at the deadline, or else at once.",
    )
    schedule = StringField(
        "Schedule",
        [InputRequired("Say when it runs.")],
        default="0 18 * * fri",
        description="Minute, hour, day, month and weekday: `0 18 * * fri` is Fridays at 18:00.",
    )
    timezone = StringField(
        "Time zone",
        default="UTC",
        filters=[lambda zone: zone or "UTC"],
        render_kw={"list": "zones", "autocomplete": "off"},
    )
    move_time = StringField("Longest decision", default="1s")
    mean_time = StringField("Mean decision", default="100ms")
    rated = BooleanField("Its games count towards Elo", default=True)


def _keys(form: _TournamentForm, kind: str) -> dict[str, Any]:
    """Fields that the other choices make pointless are left out, as the page hides them."""
    keys = {name: value for name, value in form.data.items() if value not in (None, "", [])}
    bots = form_pages.listed(keys.pop("bots", ""))
    if keys["entrants"] == "listed":
        keys["entrants"] = " ".join(bots).split()
    if keys["scoring"] == "round":
        keys.pop("target", None)
    keys["hosted_only"] |= keys["forbid_house_imports"]
    if keys.get("format") != "swiss":
        keys.pop("legs", None)
    grouped = {name: keys.pop(name) for name in ("groups", "advance") if name in keys}
    if kind == "ladder":
        keys["format"] = "ladder"
    elif keys["format"] == _GROUPS_FIRST:
        del keys["format"]
        keys["stages"] = [{"name": "groups", **grouped}, {"format": "knockout"}]
    return keys


def _place(form: _TournamentForm, mistake: str) -> None:
    if keyed := re.fullmatch(r"(?:stage \d+, )?(\w+): (.*)", mistake):
        field, text = keyed.groups()
    else:
        field = next((name for start, name in _UNKEYED.items() if mistake.startswith(start)), "")
        text = mistake.replace("starts_at", "The start")
    text = text.replace("than starts_at", "than the start")
    if field == "entrants" and form.entrants.data == "listed":
        field = "bots"
    form_pages.add_mistake(form, text if field in form else mistake, field)


def show(request: PageRequest) -> Response:
    kind = request.text("kind") if request.text("kind") in _NOT_FOR else "tournament"
    form, directory = _TournamentForm(request.posted), Directory(request.session)
    for name in _NOT_FOR[kind]:
        del form[name]
    groups = {f"group:{g}": f"The group {g}" for g in sorted(directory.groups(directory.accounts))}
    form.entrants.choices = choices.labelled(
        {"all": "Every author", **groups, "listed": "The bots that I list"}
    )
    form.variants.choices = choices.variants(request.session)
    estimate = None
    if request.posted is not None and form.validate():
        text = tomli_w.dumps(_keys(form, kind))
        try:
            if request.form.get("do") == "create":
                return tournament_file.store(request, "CreateTournament", text, {})
            if request.form.get("do") == "file":
                return tournament_file.show_text(request, text)
            estimate = tournament_file.estimate(request, text, {}, is_new=True)
        except MistakesInFileError as error:
            for mistake in error.mistakes:
                _place(form, mistake)
        except REFUSALS as error:
            _place(form, in_words(error))
    zones = sorted(zone for zone in available_timezones() if "/" in zone)
    return form_pages.show(
        request,
        "console/tournament_form",
        form,
        kind=kind,
        estimate=estimate,
        zones=zones,
        is_new=request.posted is None,
    )
