"""The viewer's own account."""

from contextlib import suppress
from pathlib import Path

from starlette.responses import Response

from unoarena._core.login import write_private
from unoarena_server.accounts import tokens
from unoarena_server.site import form_pages, invitations
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest


def show(request: PageRequest) -> Response:
    return request.render("author/account", **request.call("GetCaller"))


def renew(request: PageRequest) -> Response:
    def act() -> Response:
        file = _own_admin_token(request)
        reply = request.call("RenewToken")
        if file:
            with suppress(OSError):
                write_private(file, reply["token"] + "\n")
        rows = invitations.rows(request, [(reply["account"], reply["token"])])
        return request.redirect(link("sign-in", renewed=request.form_key), kept=rows)

    return form_pages.ask(
        request,
        act,
        title="Replace your invitation?",
        text="Do this if somebody else may have it. The old one stops working, every browser is "
        "signed out, and your connected bots are cut off. You are shown the new one once.",
        button="Replace it",
        back=link("me/account"),
        danger=True,
    )


def _own_admin_token(request: PageRequest) -> Path | None:
    """Commands on the arena's machine act with this file, which must follow its token."""
    file = Path(request.settings.data_dir, "admin.token")
    with suppress(OSError):
        holder = tokens.find(request.session, file.read_text().strip())
        return file if holder and holder.account == request.caller.account else None
    return None
