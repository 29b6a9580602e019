"""Accounts and teams."""

from starlette.responses import RedirectResponse, Response
from wtforms import Form, IntegerField, SelectChoice, SelectField, StringField
from wtforms.validators import InputRequired, Length, NumberRange

from unoarena import records
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.accounts import users
from unoarena_server.accounts.tokens import ROLES
from unoarena_server.site import form_pages
from unoarena_server.site.author.standing import bots_of
from unoarena_server.site.console import invitations
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.store.models import Account
from unoarena_server.validation.names import fold, plain_words

_ROLES = [SelectChoice(role) for role in ROLES]


class _NewForm(Form):
    name = StringField(
        "Name", [InputRequired("Give a name.")], description="Such as Ada Lovelace, or a login."
    )
    group = StringField("Group", description="Optional. A tournament can enter a whole group.")
    role = SelectField("Role", choices=_ROLES)


def _quota(name: str, label: str) -> IntegerField:
    return IntegerField(
        label, [InputRequired("Give a number."), NumberRange(0, users.MAX_QUOTAS[name])]
    )


class _EditForm(Form):
    groups = StringField("Groups", [Length(max=1000)], description="With commas between.")
    team = StringField("Team", description="A team owns what its members hand in.")
    role = SelectField("Role", choices=_ROLES)
    max_bots = _quota("max_bots", "Bots")
    max_uploads = _quota("max_uploads", "Uploads in 24 hours")
    max_challenge_games = _quota("max_challenge_games", "Games of challenges in 24 hours")


class _RenameForm(Form):
    new_name = StringField("New name", [InputRequired("Give a name.")])


def _find(request: PageRequest) -> Account:
    try:
        return users.find(request.session, request.text("name"))
    except InvalidInputError as error:
        raise NotFoundError(str(error)) from None


def index(request: PageRequest) -> Response:
    search = request.text("search")
    wanted = plain_words(fold(search))

    def fits(account: records.Account) -> bool:
        texts = (account.name, account.full_name, account.team, *account.groups)
        words = " ".join(plain_words(fold(" ".join([*texts, *(d.value for d in account.details)]))))
        return all(word in words for word in wanted)

    accounts = [each for each in request.call_for_all("ListAccounts") if not wanted or fits(each)]
    return request.render("console/people", page=request.page_of(accounts, size=100), search=search)


def add(request: PageRequest) -> Response:
    form = _NewForm(request.posted)
    if not request.caller.at_least("admin"):
        del form.role

    def act() -> Response:
        reply = request.call("CreateAccount", **{k: v for k, v in form.data.items() if v})
        added = f"{reply['account'].name} is added."
        return invitations.lead_to(request, [(reply["account"], reply["token"])], added)

    return form_pages.ask(
        request,
        act,
        form=form,
        title="Add a person",
        text="They get an invitation, which you pass on. For a whole class, import a roster.",
        button="Add",
        back=link("console/people"),
    )


def edit(request: PageRequest) -> Response:
    row = _find(request)
    account = users.to_record(row)
    now = vars(account) | {"groups": ", ".join(account.groups)}
    form = _EditForm(request.posted, data=now)
    if account.role == users.TEAM:
        del form.team
    if account.role == users.TEAM or not request.caller.at_least("admin"):
        del form.role

    shown = {name: str(request.form.get(f"shown:{name}", now[name])) for name in form.data}

    def act() -> Response:
        # Only what was changed on the page, since somebody else may have changed the rest.
        sent = {name: value for name, value in form.data.items() if name in request.form}
        changes = {name: value for name, value in sent.items() if str(value) != shown[name]}
        if "groups" in changes:
            before, after = map(form_pages.listed, (shown["groups"], changes.pop("groups")))
            added = [each for each in account.groups if each not in before]
            kept = [each for each in after if each in account.groups or each not in before]
            changes |= {"group": "", "add_groups": [*kept, *added]}
        request.call("UpdateAccount", name=account.name, **changes)
        return request.redirect(link("console/people", account.name), "Saved.")

    if request.posted is not None and (done := form_pages.attempt(form, act)):
        return done
    is_team = account.role == users.TEAM
    return form_pages.show(
        request,
        "console/person",
        form,
        account=account,
        shown=shown,
        bots=bots_of(request, filter(None, (row.id, row.team_id))),
        members=[a.name for a in request.call_for_all("ListAccounts") if a.team == account.name]
        if is_team
        else [],
        may_manage=account.role in ("author", users.TEAM) or request.caller.at_least("admin"),
    )


def rename(request: PageRequest) -> Response:
    name, form = _find(request).name, _RenameForm(request.posted)

    def act() -> Response:
        new = request.call("RenameAccount", name=name, new_name=form.new_name.data)["account"].name
        return request.redirect(link("console/people", new), f"{name} is now {new}.")

    return form_pages.ask(
        request,
        act,
        form=form,
        title=f"Rename {name}",
        text="The name changes in all results and logs, with those of its bots. "
        "Invitations go on working.",
        button="Rename",
        back=link("console/people", name),
    )


def renew(request: PageRequest) -> Response:
    account = _find(request)
    name = account.name
    if account.id == request.caller.account:
        return RedirectResponse(link("me/account/renew"), 303)

    def act() -> Response:
        reply = request.call("RenewToken", name=name)
        renewed = f"The old invitation of {name} no longer works."
        return invitations.lead_to(request, [(reply["account"], reply["token"])], renewed)

    return form_pages.ask(
        request,
        act,
        title=f"Make a new invitation for {name}?",
        text="Their old one stops working, they are signed out, and their connected bots are cut "
        "off. Their uploads and results stay.",
        button="Make a new one",
        back=link("console/people", name),
        danger=True,
    )


def revoke(request: PageRequest) -> Response:
    name = _find(request).name

    def act() -> Response:
        request.call("RevokeTokens", name=name)
        return request.redirect(link("console/people", name), f"{name} is locked out.")

    return form_pages.ask(
        request,
        act,
        title=f"Revoke the invitation of {name}?",
        text="They are signed out, and their bots are no longer entered. A new invitation lets "
        "them back in.",
        button="Revoke it",
        back=link("console/people", name),
        danger=True,
    )


def remove(request: PageRequest) -> Response:
    name = _find(request).name

    def act() -> Response:
        placeholder = request.call("RemoveAccount", name=name)["placeholder"]
        now = f" In results and logs it is now {placeholder}." * bool(placeholder)
        return request.redirect(link("console/people"), f"{name} is removed.{now}")

    return form_pages.ask(
        request,
        act,
        title=f"Erase {name} for good?",
        text="The account, its details and its code are erased, and that cannot be undone. Its "
        "games stay, under a name that reveals nobody.",
        button="Erase for good",
        back=link("console/people", name),
        danger=True,
    )
