"""The ways to the site: its own certificate, real proxies, and visitors who stall or leave."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import sysconfig
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit

import psutil
import pytest
from sqlalchemy import event

from tests.support.certificates import Authority
from tests.support.services import free_port
from tests.support.site import Site
from tests.support.waiting import wait_for
from unoarena.errors import InvalidInputError
from unoarena_benchmarks.history import fill
from unoarena_server.accounts import users
from unoarena_server.runtime import site_address
from unoarena_server.runtime.settings import Settings
from unoarena_server.runtime.times import Times
from unoarena_server.site import dispatch
from unoarena_server.site.pages import downloads

# Neither is told to pass anything on, and only nginx takes the path off.
NGINX = """daemon off; master_process off; pid {folder}/pid; events {{}}
http {{ access_log {folder}/access.log; {temporary}
  server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {chain}; ssl_certificate_key {key};
    location /uno/ {{ proxy_pass {site}/; }} }} }}
"""
CADDY = """{{
    admin off
    auto_https off
    servers {{
        protocols h1
    }}
}}
https://127.0.0.1:{port} {{
    bind 127.0.0.1
    tls {chain} {key}
    log {{
        output file {folder}/access.log
    }}
    reverse_proxy /uno/* {site}
}}
"""


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def token(database):
    with database.write() as session:
        return users.renew(session, users.add(session, "teacher", "organiser"))


def trusting(authority):
    context = ssl.create_default_context(cafile=authority.root)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


@pytest.mark.parametrize(
    ("settings", "address"),
    [
        ({}, "http://127.0.0.1:8050"),
        ({"public_host": "uno.example.org:1"}, "http://127.0.0.1:8050"),
        ({"public_host": "uno.example.org:1", "http": "0.0.0.0:80"}, "http://uno.example.org:80"),
        (
            {"site_url": site_address.check_site_url("HTTPS://Example.org/uno/")},
            "https://example.org/uno",
        ),
    ],
)
def test_invitations_name_the_address_that_people_can_reach(settings, address):
    assert site_address.for_people(Settings("", "", **settings), None) == address


@pytest.mark.parametrize(
    "text",
    ["uno.example.org", "https://", "https://a:b@c", "http://a/?b", "http://a:b", "http://["],
)
def test_a_wrong_site_url_is_refused(text):
    with pytest.raises(InvalidInputError, match="--site-url should be"):
        site_address.check_site_url(text)


def test_with_a_certificate_one_port_serves_https_and_plain_http(start_site, authority, token):
    chain, key = authority.issue("127.0.0.1")
    plain = start_site("--tls-cert", chain, "--tls-key", key)
    with closing(socket.create_connection(("127.0.0.1", urlsplit(plain.url).port))):
        secure = Site(plain.url.replace("http:", "https:"), trusting(authority))
        assert "; secure" in secure.post("/sign-in", invitation=token).headers["Set-Cookie"]
    assert f'pip install "{secure.url}/join/sdk/' in secure.get("/join").text
    plain.get("/prometheus/targets")


@pytest.mark.slow
@pytest.mark.parametrize("proxy", ["nginx", "caddy"])
def test_behind_a_proxy_every_link_and_redirect_stays_under_the_site_url(
    start_site, database, authority, token, tmp_path, request, proxy
):
    if not (program := shutil.which(proxy, path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip(f"{proxy} is not installed.")
    fill(database, 3, 78)
    port, (chain, key), file = free_port(), authority.issue("127.0.0.1"), tmp_path / "Caddyfile"
    outside = f"https://127.0.0.1:{port}/uno"
    inner = start_site("--site-url", outside, "--site", "private")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    given = {"folder": tmp_path, "port": port, "chain": chain, "key": key, "site": inner.url}
    file.write_text((NGINX if proxy == "nginx" else CADDY).format(temporary=temporary, **given))
    words = ["-e", "stderr", "-c", file] if proxy == "nginx" else ["run", "--config", file]
    process = subprocess.Popen([program, *words], env={"HOME": str(tmp_path)})
    request.addfinalizer(lambda: (process.terminate(), process.wait()))
    browser = Site(f"https://127.0.0.1:{port}", trusting(authority), prefix="/uno")

    def answers():
        with suppress(OSError):
            return browser.get("/uno/healthz")

    wait_for(answers, proxy)
    wanted = browser.get("/uno/bots?page=1", 303, headers={"Accept": "text/html"}).headers[
        "Location"
    ]
    assert wanted == "/uno/sign-in?next=/uno/bots%3Fpage%3D1"
    signed_in = browser.post("/uno/sign-in", invitation=token, next="/uno/bots")
    assert signed_in.headers["Location"] == "/uno/bots"
    assert re.search("path=/uno;.*; secure", signed_in.headers["Set-Cookie"])
    assert browser.get("/uno/variants/", 307).headers["Location"] == "/uno/variants"
    pages = browser.crawl("/uno/", each_kind=1)
    assert len(pages) > 30
    for path, page in pages.items():
        actions = [given["action"] for _, given in page.tags if "action" in given]
        assert all(each.startswith("/uno/") for each in page.links + actions), path
        assert inner.url not in page.source, path
    assert f'pip install "{outside}/join/sdk/' in pages["/uno/join"].text
    assert f"{outside}/sign-in#uno_" in browser.send("/uno/console/new-person", name="Cy").source
    assert "uno_" not in (tmp_path / "access.log").read_text()


def test_the_install_line_of_a_private_site_works_until_its_token_ends(
    open_site, database, token, tmp_path
):
    site = open_site(site="private")
    address = re.search(r'pip install "(.*?)"', site.visitor(token).get("/join").text)[1]
    options = ["--quiet", "--no-deps", "--no-index", "--no-compile", "--target", tmp_path / "sdk"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, address], check=True)
    # Without the site module, the checkout is not on the path, and only the dependencies are.
    path = os.pathsep.join([str(tmp_path / "sdk"), sysconfig.get_path("purelib")])
    for words in (
        ["new", "mine", "--language", "go"],
        ["duel", "greedy", "random", "--games", "2"],
    ):
        command = [sys.executable, "-S", tmp_path / "sdk/bin/unoarena", *words]
        subprocess.run(command, check=True, cwd=tmp_path, env={**os.environ, "PYTHONPATH": path})
    (about,) = (tmp_path / "sdk").glob("*.dist-info/METADATA")
    assert "Requires-Dist: grpcio>" in about.read_text()
    assert "celery" not in about.read_text()
    site.get(address.removeprefix(site.url)[:-2], 401)
    with database.write() as session:
        users.revoke(session, users.find(session, "teacher"))
    site.get(address.removeprefix(site.url), 401)


def stalled(site, request):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect(("127.0.0.1", urlsplit(site.url).port))
    connection.sendall(request.encode())
    return connection


@pytest.mark.slow
def test_downloads_that_stall_block_nobody_and_are_dropped(
    open_site, start_site, database, monkeypatch
):
    fill(database, 45, 7000)
    address = "/tournaments/past-league/games.jsonl"
    download = f"GET {address} HTTP/1.1\r\nHost: a\r\n\r\n"
    monkeypatch.setattr(downloads, "_exports", threading.BoundedSemaphore(5))
    site = open_site()
    unread = [stalled(site, download) for _ in range(4)]
    assert all(each.recv(12) == b"HTTP/1.1 200" for each in unread)
    assert len(site.get(address).body.splitlines()) > 1000

    def takes_the_last_place():
        unread.append(stalled(site, download))
        return unread[-1].recv(12) == b"HTTP/1.1 200"

    wait_for(takes_the_last_place)
    assert "which is the limit" in site.get(address, 429).text
    for each in unread:
        each.close()
    wait_for(lambda: site.get(address, None, "HEAD").status == 200, "a free place")

    for name, value in Times(stall=1).to_environment().items():
        monkeypatch.setenv(name, value)
    site = start_site()
    own = psutil.Process(site.process.pid)
    form = "POST /sign-in HTTP/1.1\r\nHost: a\r\n"
    form += "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 9\r\n\r\na"
    for request in (download, "", "GET / HT", form):
        with closing(stalled(site, request)) as connection:
            port = connection.getsockname()[1]

            def is_held(port=port):
                return any(each.raddr and each.raddr.port == port for each in own.net_connections())

            wait_for(is_held, "it to be accepted")
            wait_for(lambda: not is_held(), f"{request!r} to be dropped")


def test_a_request_whose_client_has_gone_is_not_worked_on(open_site, database):
    site, searched, go = open_site(), [], threading.Event()

    def note(_connection, _cursor, _statement, parameters, *_):
        words = [each for each in map(str, parameters) if each.startswith("word")]
        if words:
            searched.append(words[0])
            go.wait(60)

    event.listen(database.engine, "before_cursor_execute", note)
    request = "GET /bots?search=word{} HTTP/1.1\r\nHost: a\r\n{}\r\n"
    busy = [stalled(site, request.format("s", "")) for _ in range(dispatch.THREADS)]
    wait_for(lambda: len(searched) == dispatch.THREADS, "every thread to be busy")
    for number, header in enumerate(("", "X-Refresh: 1\r\n")):
        with closing(stalled(site, request.format(number, header))) as gone:
            gone.shutdown(socket.SHUT_WR)
            assert gone.recv(1) == b""
    go.set()
    site.get("/bots?search=wordy")
    assert set(searched) == {"words", "wordy"}
    for each in busy:
        each.close()
