"""The addresses of an author's pages."""

from unoarena_server.site.author import (
    account,
    analysis,
    challenges,
    editor,
    home,
    upload,
    versions,
)
from unoarena_server.site.form_pages import both_ways
from unoarena_server.site.route import Route

_BOT = "/me/bots/{owner}/{bot}"

ROUTES = [
    Route("/me", home.show),
    Route("/me/account", account.show),
    *both_ways("/me/account/renew", account.renew, "author"),
    *both_ways("/me/upload", upload.show, "author", large=True),
    *both_ways("/me/write", editor.show, "author", large=True),
    Route("/me/starters/{language}.zip", editor.starter),
    Route(_BOT, versions.show),
    Route(f"{_BOT}/source.zip", versions.source),
    Route(f"{_BOT}/analysis", analysis.show),
    Route(f"{_BOT}/analysis", analysis.ask, "POST"),
    Route(f"{_BOT}/test_mistakes.py", analysis.tests),
    Route(f"{_BOT}/use", versions.use, "POST"),
    Route(f"{_BOT}/retry", versions.retry, "POST"),
    *both_ways(f"{_BOT}/retire", versions.retire, "author"),
    *both_ways("/me/challenge", challenges.create, "author"),
    Route("/me/challenges/{challenge}", challenges.show),
    Route("/me/challenges/{challenge}/stop", challenges.stop, "POST"),
]
