"""Challenging other bots, and following the match."""

from starlette.responses import Response
from wtforms import Form, IntegerField, SelectField, StringField
from wtforms.validators import InputRequired, NumberRange, Optional

from unoarena._core.luck import measured_share
from unoarena.errors import NotFoundError
from unoarena_server.site import charts, choices, form_pages
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.tournaments.lifecycle import lookup
from unoarena_server.tournaments.lifecycle.challenges import MAX_GAMES, MAX_TARGET


class _ChallengeForm(Form):
    bot = StringField(
        "Your bot",
        [InputRequired("Name one of your bots.")],
        description="For an earlier version, add its number, as in `ada/sly@2`.",
        render_kw={"list": "own-bots", "autocomplete": "off"},
    )
    rivals = StringField(
        "Against",
        [InputRequired("Name a rival.")],
        default="greedy",
        description="A house bot or an upload. For a larger table, name several, with commas.",
        render_kw={"list": "rivals-offered", "autocomplete": "off"},
    )
    games = IntegerField(
        "Games", [InputRequired("Give a number."), NumberRange(1, MAX_GAMES)], default=500
    )
    variant = SelectField("Variant")
    scoring = SelectField("Scoring", choices=choices.SCORINGS)
    target = IntegerField("Target", [Optional(), NumberRange(1, MAX_TARGET)], default=500)


def create(request: PageRequest) -> Response:
    bots = request.call_for_all("ListBots")
    own = [
        b.bot
        for b in bots
        if b.version and b.bot.partition("/")[0] in request.caller.owners and "/" in b.bot
    ]
    given = {
        "bot": request.text("bot") or next(iter(own), ""),
        "rivals": request.text("rival") or "greedy",
    }
    form = _ChallengeForm(request.posted, data=given)
    form.variant.choices = choices.variants(request.session)

    def act() -> Response:
        rivals = " ".join(form_pages.listed(form.rivals.data)).split()
        made = request.call("CreateChallenge", **form.data | {"rivals": rivals})["tournament"]
        return request.redirect(link("me/challenges", made.name.partition("/")[2]))

    if request.posted is not None and (done := form_pages.attempt(form, act)):
        return done
    rivals = [b.bot for b in bots if b.version and (b.hosted or "/" not in b.bot)]
    return form_pages.show(request, "author/new_challenge", form, own=own, rivals=rivals)


def _name(request: PageRequest) -> str:
    name = f"challenge/{request.text('challenge')}"
    if lookup.lookup(request.session, name) is None:
        raise NotFoundError("There is no such challenge.")
    return name


def show(request: PageRequest) -> Response:
    name = _name(request)
    challenge = request.call("GetTournament", tournament=name)["tournament"]
    row = lookup.find(request.session, name)
    ends = [end for each in challenge.standings if each.games for end in (each.low, each.high)]
    return request.render(
        "author/challenge",
        challenge=challenge,
        measured=measured_share(challenge.standings),
        spec=lookup.spec_of(row),
        matches=request.call("ListMatches", tournament=name)["matches"],
        is_own=row.challenger_id in request.caller.owners.values(),
        axis=charts.scale([*ends, 1 / challenge.seats], 0.04, steps=6),
    )


def stop(request: PageRequest) -> Response:
    request.call("CancelTournament", tournament=_name(request))
    return request.redirect(link("me/challenges", request.text("challenge")), "It is stopped.")
