"""An organiser's exceptions and corrections. Each page says what it will do, and asks."""

import re

from starlette.responses import Response
from wtforms import DateTimeLocalField, Form, StringField
from wtforms.validators import InputRequired

from unoarena._core.states import MatchState
from unoarena.errors import InvalidInputError
from unoarena_server.site import form_pages
from unoarena_server.site.console.tournaments import address
from unoarena_server.site.page_request import PageRequest
from unoarena_server.site.pages import tournaments
from unoarena_server.tournaments.lifecycle import wording


class _BotForm(Form):
    bot = StringField("Bot", [InputRequired("Name a bot.")], description="Such as `ada/sly`.")


class _DisqualifyForm(_BotForm):
    reason = StringField("Reason", description="For the audit trail.")


class _GrantForm(Form):
    bot = StringField(
        "Version",
        [InputRequired("Name a version.")],
        description="Such as `ada/sly@3`. Without a number, the bot’s current one.",
    )


class _ExtendForm(Form):
    author = StringField("Person or team", [InputRequired("Name an account.")])
    until = DateTimeLocalField("New deadline", [InputRequired("Give a date and a time.")])


class _RepeatForm(Form):
    bot = StringField("Every match of this bot", description="In the latest leg.")
    # Not `matches`, which would hide the form's own method from scripts.
    numbers = StringField("Or these matches", description="Their numbers, such as `17 18 25`.")


def disqualify(request: PageRequest) -> Response:
    name = tournaments.find(request).row.name
    form = _DisqualifyForm(request.posted, bot=request.text("bot"))

    def act() -> Response:
        request.call("DisqualifyBot", tournament=name, **form.data)
        return request.redirect(address(name), f"{form.bot.data} is disqualified.")

    return form_pages.ask(
        request,
        act,
        form=form,
        title=f"Disqualify a bot from {name}?",
        text="Its matches are taken out of the standings and the ratings, so others’ places may "
        "change. That cannot be undone.",
        button="Disqualify it",
        back=address(name),
        danger=True,
    )


def grant(request: PageRequest) -> Response:
    row = tournaments.find(request).row
    name, form = row.name, _GrantForm(request.posted, bot=request.text("bot"))
    effect = (
        "The bot’s matches of the latest leg are void, and are played again."
        if row.started_at
        else "Nothing that its author hands in later replaces it. To let them go on working, "
        "extend their deadline instead."
    )

    def act() -> Response:
        request.call("GrantVersion", tournament=name, version=form.bot.data)
        return request.redirect(address(name), f"{form.bot.data} is entered.")

    return form_pages.ask(
        request,
        act,
        form=form,
        title=f"Enter a later version in {name}?",
        text=f"It takes the place of the bot’s entered version, whatever the deadline. {effect}",
        button="Grant it",
        back=address(name),
        danger=True,
    )


def admit(request: PageRequest) -> Response:
    row = tournaments.find(request).row
    if not row.started_at:
        return grant(request)
    name, form = row.name, _BotForm(request.posted, bot=request.text("bot"))

    def act() -> Response:
        request.call("AdmitBot", tournament=name, bot=form.bot.data)
        return request.redirect(address(name), f"{form.bot.data} is admitted.")

    return form_pages.ask(
        request,
        act,
        form=form,
        title=f"Let a latecomer join {name}?",
        text="It plays the matches that it missed, so others’ places may change. Only a "
        "round-robin or a gauntlet can take one in, and only a disqualification takes it out.",
        button="Admit it",
        back=address(name),
    )


def extend(request: PageRequest) -> Response:
    summary = tournaments.find(request, played=False)
    name, form = summary.row.name, _ExtendForm(request.posted, author=request.text("author"))
    form.until.description = f"On the clocks of {summary.spec.timezone}."

    def act() -> Response:
        author, until = form.author.data, form.until.data
        reply = request.call("ExtendDeadline", tournament=name, name=author, until=str(until))
        said = f"The deadline of {author} is extended to {until:%Y-%m-%d %H:%M}."
        if start := reply["tournament"].next_run:
            said += (
                f" {name} starts for everybody at {wording.local(start, summary.spec.timezone)}."
            )
        return request.redirect(address(name), said)

    return form_pages.ask(
        request,
        act,
        form=form,
        title=f"Extend a deadline in {name}",
        text="It holds for one person, or for their team, and replaces their earlier extension or "
        "grant. The tournament’s start waits for it.",
        button="Extend it",
        back=address(name),
    )


def repeat(request: PageRequest) -> Response:
    name = tournaments.find(request).row.name
    form = _RepeatForm(request.posted, bot=request.text("bot"))

    def act() -> Response:
        ids = _matches(request, name, (form.bot.data or "").strip(), form.numbers.data or "")
        request.call("RepeatMatches", matches=ids)
        count = "The match is" if len(ids) == 1 else f"{len(ids):,} matches are"
        return request.redirect(address(name), f"{count} played again.")

    return form_pages.ask(
        request,
        act,
        form=form,
        title=f"Play matches of {name} again?",
        text="Their games so far are void, and that cannot be undone. A bot that was absent gets "
        "its whole time to show up again.",
        button="Play them again",
        back=address(name),
        danger=True,
    )


def _matches(request: PageRequest, tournament: str, bot: str, numbers: str) -> list[int]:
    words = re.findall(r"[^\s,;#]+", numbers)
    if bool(bot) == bool(words):
        raise InvalidInputError("Give either a bot or the numbers of matches.")
    matches = request.call_for_all("ListMatches", tournament=tournament, bot=bot)
    if words:
        own = {str(each.id) for each in matches}
        if strangers := [word for word in words if word not in own]:
            raise InvalidInputError(f"{tournament} has no match {strangers[0][:40]}.")
        return [int(word) for word in dict.fromkeys(words)]
    standing = [each for each in matches if each.state != MatchState.VOID and each.counted]
    if not standing:
        raise InvalidInputError(f"{bot} has no match in {tournament} that counts.")
    return [m.id for m in standing if (m.stage, m.leg) == (standing[-1].stage, standing[-1].leg)]
