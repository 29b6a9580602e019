"""New tokens, as the rows that a page or a mail merge shows."""

from collections.abc import Iterable
from typing import Any

from unoarena import records
from unoarena._core.address import Address
from unoarena._core.login import Login, sign_in_link
from unoarena_server.runtime import tls
from unoarena_server.site.outside import site_url
from unoarena_server.site.page_request import PageRequest


def rows(
    request: PageRequest, issued: Iterable[tuple[records.Account, str]]
) -> list[dict[str, Any]]:
    """From accounts, each with its token."""
    from unoarena import exports

    site = site_url(request.http, request.settings)
    arena = Address.parse(tls.invited_to(request.session) or request.settings.grpc)
    return exports.invitations(
        [
            records.Credentials(
                account=account,
                token=token,
                invitation=Login(arena, token).invitation,
                link=sign_in_link(site, token),
            )
            for account, token in issued
        ]
    )
