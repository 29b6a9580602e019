"""Signing in and out, and what ends a sign-in."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena_server.accounts import sign_ins, tokens, users
from unoarena_server.store.clock import database_time
from unoarena_server.store.models import SignIn

LAN = "http://192.0.2.7:8050"


@pytest.fixture
def token(database):
    with database.write() as session:
        return users.renew(session, users.add(session, "ada", "author"))


def is_signed_in(browser):
    return "Sign out" in browser.get("/bots").text


@pytest.mark.parametrize(
    "pasted",
    [
        "{token}",
        "<{url}/sign-in#{token}>.",
        "unoarena login {invitation}",
        ' "{invitation:.30}\r\n {rest}" ',
    ],
)
def test_an_invitation_signs_in_however_it_is_pasted(open_site, token, pasted):
    site, invitation = open_site(), Login(Address.parse("elsewhere:1"), token).invitation
    text = pasted.format(token=token, url=site.url, invitation=invitation, rest=invitation[30:])
    answer = site.post("/sign-in", invitation=text)
    assert answer.headers["Location"] == "/me"
    assert "httponly; samesite=lax" in answer.headers["Set-Cookie"]
    assert is_signed_in(site)
    assert site.get("/bots").headers["Cache-Control"] == "no-store"
    assert is_signed_in(site.visitor(text)), "The invitation was used up."


def test_only_a_persons_token_signs_in(open_site, database, token):
    with database.write() as session:
        arenas_own = tokens.issue(session)[1]
    site = open_site()
    for text, words in [
        (token[:-1], "not a whole invitation"),
        ("uno1_abc", "cut short"),
        ("uno_" + "0" * 48, "does not know this invitation"),
        (arenas_own, "does not know this invitation"),
    ]:
        answer = site.post("/sign-in", 400, invitation=text)
        assert words in answer.text
        assert text not in answer.source
    assert not is_signed_in(site)


@pytest.mark.both_databases
@pytest.mark.parametrize("ending", ["signing out", "renewing", "revoking", "time"])
def test_a_sign_in_ends_even_for_a_copy_of_its_cookie(open_site, database, token, ending):
    site = open_site()
    browser, copy, other = site.visitor(token), site.visitor(), site.visitor(token)
    copy.cookies = dict(browser.cookies)
    assert is_signed_in(copy)
    if ending == "signing out":
        browser.post("/sign-out")
    else:
        with database.write() as session:
            if ending == "time":
                session.execute(
                    update(SignIn).values(expires_at=database_time(-timedelta(seconds=1)))
                )
            else:
                (users.renew if ending == "renewing" else users.revoke)(
                    session, users.find(session, "ada")
                )
    assert not is_signed_in(browser)
    assert not is_signed_in(copy)
    assert is_signed_in(other) == (ending == "signing out")


def test_the_oldest_of_too_many_sign_ins_ends(database, token):
    keys = []
    for _ in range(sign_ins.MOST_A_TOKEN + 1):
        with database.write() as session:
            keys.append(sign_ins.begin(session, tokens.find(session, token)))
    with database.read() as session:
        assert sum(sign_ins.find(session, key) is None for key in keys) == 1
        assert sign_ins.find(session, keys[-1])


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/bots?search=a", "/bots?search=a"), ("//example.org", "/me"), ("/\\example.org", "/me")],
)
def test_it_leads_on_only_to_a_page_of_this_site(open_site, token, wanted, reached):
    assert (
        open_site().post("/sign-in", invitation=token, next=wanted).headers["Location"] == reached
    )


@pytest.mark.parametrize(
    ("settings", "origin", "allowed"),
    [
        ({}, LAN, False),
        ({"site_url": "https://uno.example.org"}, LAN, False),
        ({"site_url": "https://uno.example.org"}, "https://uno.example.org", True),
        ({"insecure": True}, LAN, True),
    ],
)
def test_off_loopback_it_needs_https_or_insecure(open_site, token, settings, origin, allowed):
    site = open_site(**settings)
    answer = site.post("/sign-in", None, invitation=token, headers={"Origin": origin})
    assert is_signed_in(site) == allowed
    assert allowed or "needs HTTPS" in answer.text
    assert ("; secure" in answer.headers.get("Set-Cookie", "")) == origin.startswith("https")


def test_over_plain_http_a_visitor_from_afar_is_offered_no_form(open_site):
    answer = open_site().get("/sign-in", headers={"Host": LAN.removeprefix("http://")})
    assert "form" not in dict(answer.tags)
