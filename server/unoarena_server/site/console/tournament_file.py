"""Creating or editing a tournament as its TOML file."""

from dataclasses import replace

from starlette.responses import Response
from wtforms import FileField, Form, MultipleFileField, TextAreaField

from unoarena import records
from unoarena._core.text import MAX_FILE_BYTES, decode
from unoarena._core.variant_files import MAX_VARIANT_BYTES, parse_variant, variant_files_in
from unoarena.errors import ConflictError, InvalidInputError, LimitError
from unoarena_server.site import form_pages
from unoarena_server.site.console import tournaments
from unoarena_server.site.forms import File
from unoarena_server.site.links import link
from unoarena_server.site.page_request import PageRequest
from unoarena_server.tournaments.file.writing import write_spec
from unoarena_server.tournaments.lifecycle import lookup

_EXAMPLE = """\
name = "week-1"
variants = ["wilderness", "zelda", "mario-kart"]
entrants = "all"
yardsticks = ["random", "greedy", "tactician"]
games = 200
"""
_CARRIED = "variant:"


class _FileForm(Form):
    text = TextAreaField(
        "Tournament file", render_kw={"rows": 16, "spellcheck": "false", "class": "code"}
    )
    file = FileField("Or a saved file", description="It takes the place of the text.")
    variant_files = MultipleFileField(
        "Variant files", description="Those that the file names, for house rules and new cards."
    )


def create(request: PageRequest) -> Response:
    text = _EXAMPLE
    if like := request.text("like"):
        spec = lookup.spec_of(lookup.find(request.session, like))
        name = spec.name.replace("/", "-")
        text = write_spec(replace(spec, name=f"{name}-again", entry_deadline=None, starts_at=None))
    return _page(request, _FileForm(request.posted, text=text), "")


def edit(request: PageRequest) -> Response:
    summary = tournaments.find(request)
    return _page(
        request, _FileForm(request.posted, text=write_spec(summary.spec)), summary.row.name
    )


def show_text(request: PageRequest, text: str) -> Response:
    """For another form to hand over to this one."""
    return _show(request, _FileForm(text=text), "", {}, None)


def store(request: PageRequest, method: str, text: str, definitions: dict[str, str]) -> Response:
    name = request.call(method, file=text, variant_definitions=definitions)["tournament"].name
    done = "created" if method == "CreateTournament" else "saved"
    return request.redirect(tournaments.address(name), f"{name} is {done}.")


def estimate(
    request: PageRequest, text: str, definitions: dict[str, str], *, is_new: bool
) -> records.Estimate:
    found: records.Estimate = request.call(
        "EstimateTournament", file=text, variant_definitions=definitions
    )["estimate"]
    earlier = lookup.lookup(request.session, _name_in(text))
    if earlier and is_new:
        raise ConflictError(f"There is already a tournament {earlier.name}. Choose another name.")
    return replace(found, starts=()) if earlier and earlier.started_at else found


def _page(request: PageRequest, form: _FileForm, editing: str) -> Response:
    variants = {
        field.removeprefix(_CARRIED): str(text)
        for field, text in request.form.items()
        if field.startswith(_CARRIED)
    }
    estimates = []

    def act() -> Response | None:
        for each in request.files:
            if each.field == "file":
                form.text.raw_data = [text := _read(each, MAX_FILE_BYTES)]
                form.text.data = text
            else:
                variants[each.name.lower()] = _read(each, MAX_VARIANT_BYTES)
        text = form.text.data or ""
        definitions = {name: _definition(name, variants) for name in variant_files_in(text)}
        if editing and _name_in(text).casefold() != editing.casefold():
            raise InvalidInputError(f'This page edits {editing}. Keep the line name = "{editing}".')
        if request.form.get("do") != "create":
            estimates.append(estimate(request, text, definitions, is_new=not editing))
            return None
        return store(
            request, "UpdateTournament" if editing else "CreateTournament", text, definitions
        )

    done = None if request.posted is None else form_pages.attempt(form, act, "text")
    return done or _show(request, form, editing, variants, next(iter(estimates), None))


def _show(
    request: PageRequest, form: _FileForm, editing: str, variants: dict[str, str], found: object
) -> Response:
    action = (
        link("console/tournaments", editing, "edit")
        if editing
        else link("console/new-tournament/file")
    )
    return form_pages.show(
        request,
        "console/tournament_file",
        form,
        editing=editing,
        action=action,
        variants=variants,
        estimate=found,
    )


def _name_in(text: str) -> str:
    # It brings pydantic, which a site that is only read never needs.
    from unoarena_server.tournaments.file.parsing import parse_spec

    return parse_spec(text).name


def _read(file: File, limit: int) -> str:
    if len(file.data) > limit:
        raise LimitError(f"{file.name} is over the limit of {limit:,} bytes.")
    return decode(file.data).text


def _definition(path: str, variants: dict[str, str]) -> str:
    """A browser gives a file's name without its folder."""
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    if name not in variants:
        raise InvalidInputError(f"The file names {path}. Choose that under “Variant files”.")
    try:
        return parse_variant(variants[name]).definition
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from None
