"""Asking a real site for pages, and reading them."""

import http.client
import json
import os
import socket
import subprocess
import threading
from dataclasses import dataclass
from functools import cached_property
from html.parser import HTMLParser
from urllib.parse import urlsplit

import uvicorn

from tests.support.arena import COMMAND
from tests.support.waiting import wait_for
from unoarena_server.runtime.settings import Settings
from unoarena_server.site.app import make_app
from unoarena_server.site.connections import Http


class _Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words.append(data)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def source(self):
        return self.body.decode(errors="replace")

    @cached_property
    def _parsed(self):
        return _Reader(self.source)

    @property
    def tags(self):
        return self._parsed.tags

    @property
    def text(self):
        return " ".join("".join(self._parsed.words).split())

    @property
    def links(self):
        addresses = (given.get("href") or given.get("src") or "" for _, given in self.tags)
        return [each.partition("#")[0] for each in addresses if each[:1] not in ("", "#")]

    def json(self):
        return json.loads(self.body)


class Site:
    """It keeps cookies, as a browser does."""

    def __init__(self, url, tls=None, prefix=""):
        self.url, self._tls, self._prefix = url, tls, prefix
        self.cookies = {}

    def visitor(self, invitation=None):
        """Another browser, signed in if it is given an invitation or a token."""
        other = Site(self.url)
        if invitation:
            other.post("/sign-in", invitation=invitation)
        return other

    def guard(self):
        """The hidden fields of a form that has just been shown."""
        hidden = (
            given
            for _, given in self.get(f"{self._prefix}/sign-in").tags
            if given.get("type") == "hidden"
        )
        return {each["name"]: each["value"] for each in hidden if each["name"] != "next"}

    def post(self, path, status=303, /, *, guard=None, files=(), headers=None, **fields):
        """A field's value may be a list. `files` holds each one's field, name and bytes."""
        fields = (self.guard() if guard is None else guard) | fields
        parts = [
            (f'name="{name}"', str(value).encode())
            for name, values in fields.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        parts += [(f'name="{field}"; filename="{name}"', data) for field, name, data in files]
        body = b"".join(
            f"--part\r\nContent-Disposition: form-data; {about}\r\n\r\n".encode() + data + b"\r\n"
            for about, data in parts
        )
        headers = {"Content-Type": "multipart/form-data; boundary=part", **(headers or {})}
        return self.get(path, status, "POST", headers, body + b"--part--\r\n")

    def send(self, path, /, **how):
        """Post a form, and return the page that it leads to."""
        return self.get(self.post(path, **how).headers["Location"])

    def connect(self):
        if self._tls:
            return http.client.HTTPSConnection(
                urlsplit(self.url).netloc, timeout=120, context=self._tls
            )
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=120)

    def get(self, path, status=200, method="GET", headers=None, body=None):
        """`status` is what it must answer, or None for anything."""
        connection = self.connect()
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        connection.request(method, path, body, {"Cookie": cookie, **(headers or {})})
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read())
        connection.close()
        for line in answer.headers.get_all("Set-Cookie", ()):
            name, _, value = line.partition(";")[0].partition("=")
            self.cookies[name] = value
        assert status in (None, answer.status), f"{path}: {answer.status} {answer.text[-300:]}"
        return answer

    def crawl(self, start, each_kind=2):
        """Follow links, a few for each shape of address, and return the answers by address."""
        answers, waiting, kinds = {}, [start], {}
        while waiting:
            path = waiting.pop(0)
            same = kinds.setdefault(_kind(path.removeprefix(self._prefix)), set())
            if path not in same and len(same) < each_kind:
                same.add(path)
                # A page that leads on, or that a stranger may not see, is no part of the walk.
                if (answer := self.get(path, None)).status in (303, 401):
                    continue
                assert answer.status == 200, f"{path}: {answer.status} {answer.text[-300:]}"
                answers[path] = answer
                if answer.headers["Content-Type"].startswith("text/html"):
                    waiting += answer.links
        return answers


def _kind(path):
    address = urlsplit(path)
    section, *rest = address.path.strip("/").split("/")
    ending = rest[-1] if rest[1:] and section != "bots" and not rest[-1].isdigit() else bool(rest)
    return section, ending, frozenset(part.partition("=")[0] for part in address.query.split("&"))


class ThreadedSite(Site):
    """The site's app behind Uvicorn, in this process: for what pages say, at no cost to start."""

    def __init__(self, database, **settings):
        self.database = database
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = make_app(database, Settings("", "", **settings), lambda: None)
        config = uvicorn.Config(
            app, http=Http, ws="none", log_config=None, timeout_graceful_shutdown=1
        )
        self.routes = app.state.routes
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        super().__init__(f"http://127.0.0.1:{listener.getsockname()[1]}")

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


class LoneSite(Site):
    """`serve --role web`: nothing else runs, so the database stays as the test leaves it."""

    def __init__(self, folder, database_url, *options):
        folder.mkdir(exist_ok=True)
        self.log, endpoints = folder / "web.log", folder / "endpoints.json"
        environment = {k: v for k, v in os.environ.items() if not k.startswith("UNOARENA_")}
        command = [COMMAND, "serve", "--role", "web", "--http", "127.0.0.1:0", *map(str, options)]
        command += ["--data-dir", str(folder), "--database-url", database_url]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        wait_for(lambda: endpoints.exists() or self.process.poll() is not None, "the site")
        assert endpoints.exists(), self.log.read_text()
        super().__init__(json.loads(endpoints.read_text())["http"])

    def stop(self):
        self.process.terminate()
        code = self.process.wait(60)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()
        return code
