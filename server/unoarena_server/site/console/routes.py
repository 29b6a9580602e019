"""The addresses of the console."""

from unoarena_server.site.console import (
    audit,
    corrections,
    invitations,
    marks,
    people,
    rosters,
    similarity,
    tournament_file,
    tournament_form,
    tournaments,
)
from unoarena_server.site.form_pages import both_ways
from unoarena_server.site.route import Route

_PERSON = "/console/people/{name}"
_TOURNAMENT = "/console/tournaments/{name:tournament}"

_PAGES = {
    "/console": tournaments.index,
    "/console/audit": audit.show,
    "/console/people": people.index,
    "/console/invitations/{key}": invitations.show,
    "/console/invitations/{key}/invitations.csv": invitations.download,
    _TOURNAMENT: tournaments.show,
    f"{_TOURNAMENT}/marks": marks.show,
    f"{_TOURNAMENT}/students.csv": marks.standings,
    f"{_TOURNAMENT}/submissions.zip": marks.submissions,
}
_FORMS = {
    "/console/new-person": people.add,
    _PERSON: people.edit,
    f"{_PERSON}/rename": people.rename,
    f"{_PERSON}/renew": people.renew,
    f"{_PERSON}/revoke": people.revoke,
    f"{_PERSON}/remove": people.remove,
    "/console/new-tournament": tournament_form.show,
    f"{_TOURNAMENT}/cancel": tournaments.cancel,
    f"{_TOURNAMENT}/disqualify": corrections.disqualify,
    f"{_TOURNAMENT}/grant": corrections.grant,
    f"{_TOURNAMENT}/admit": corrections.admit,
    f"{_TOURNAMENT}/extend": corrections.extend,
    f"{_TOURNAMENT}/repeat": corrections.repeat,
}
_FORMS_WITH_FILES = {
    "/console/roster": rosters.show,
    "/console/new-tournament/file": tournament_file.create,
    f"{_TOURNAMENT}/edit": tournament_file.edit,
    f"{_TOURNAMENT}/similarity": similarity.show,
}

ROUTES = [
    *(Route(path, page, needs="organiser") for path, page in _PAGES.items()),
    *(route for path, page in _FORMS.items() for route in both_ways(path, page, "organiser")),
    *(
        route
        for path, page in _FORMS_WITH_FILES.items()
        for route in both_ways(path, page, "organiser", large=True)
    ),
    Route(f"{_TOURNAMENT}/pause", tournaments.pause, "POST", "organiser"),
    Route(f"{_TOURNAMENT}/resume", tournaments.resume, "POST", "organiser"),
]
