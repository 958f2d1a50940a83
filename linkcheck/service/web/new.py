"""The one way in: pasted links, a sheet, a document or a site, to check once or to watch."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Annotated, Literal

from fastapi import Form, Request, Response, UploadFile
from pydantic import BaseModel

from linkcheck.documents.uploads import is_document
from linkcheck.errors import InputError, OptionError
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.service import intake, models, surveys, watch_views
from linkcheck.service.context import Profile, Service, TheService, TheStore
from linkcheck.service.intake import File
from linkcheck.service.surveys import OwnUpload, Survey
from linkcheck.service.web.forms import done, see_other, unquoted_lines
from linkcheck.service.web.pages import page_router, render
from linkcheck.service.web.wording import counted, without_flags
from linkcheck.store import uploads
from linkcheck.store.database import Store
from linkcheck.watch.applications import Application

PASTED = "pasted links"
REFUSALS_SHOWN = 10

router = page_router(prefix="/new")

Action = Literal["check", "site", "watch"]

# A reader's advice names options. The form has a field for one, and asks for the others once it has read the file.
_ADVICE = {
    'the field "encoding"': "Encoding, under More choices",
    "option 'encoding'": "Encoding",
    'the field "column"': "a heading such as URL",
    '; name it with the field "sheet"': "",
    "; for files use linkcheck check": "",
}


class Choices(BaseModel):
    action: Action = "check"
    links: str = ""
    name: str = ""
    tags: str = ""
    failure_text: str = ""
    encoding: str = ""
    max_pages: str = ""
    column: list[str] = []  # These two are asked once a table has been read. Empty means as it was found.
    sheet: list[str] = []

    def for_run(self) -> models.FileOptions:
        given = self.model_dump(include={"name", "column", "sheet"})
        return models.FileOptions(
            failure_text=unquoted_lines(self.failure_text), encoding=self.encoding.strip(), **given
        )

    def for_watches(self) -> watch_views.Adding:
        tags, texts = self.tags.split(","), unquoted_lines(self.failure_text)
        return watch_views.Adding(name=self.name, tags=tags, failure_text=texts)

    def for_site(self) -> models.Site:
        limit = {"max_pages": self.max_pages.replace(",", "")} if self.max_pages.strip() else {}
        given = {"url": self.links.strip(), "name": self.name, "failure_text": unquoted_lines(self.failure_text)}
        return models.Site.model_validate(given | limit)


class Entry(Choices):
    file: UploadFile | None = None


@router.get("")
def entry_form(request: Request, action: Action = "check") -> Response:
    return render(request, "new.html", action=action)


@router.post("")
def take(
    request: Request, app: Profile, service: TheService, store: TheStore, entry: Annotated[Entry, Form()]
) -> Response:
    file = File.of(entry.file) if entry.file and (entry.file.filename or entry.file.size) else None
    choices = Choices(**entry.model_dump(exclude={"file", "column", "sheet"}))
    with _in_the_forms_words():
        if choices.action == "site":
            if file:
                raise InputError("a site is crawled from its address; to check the file's links, choose Check once")
            return see_other(f"/runs/{intake.submit_site(service, store, app.name, choices.for_site()).id}")
        if not file and not choices.links.strip():
            raise InputError("there are no links yet; paste some, or choose a file")
        if not file:
            file, choices.links, choices.encoding = _pasted(choices.links), "", ""
        options = intake.client_options(service, choices.for_run())
        if choices.action == "watch":
            choices.for_watches()  # A fault in these is shown while the form that has them is still there.
        # Reading a sitemap can mean fetching others, which is not done twice.
        has_no_columns = is_document(file.name) or file.name.lower().endswith((".xml", ".xml.gz"))
        if has_no_columns or not (found := surveys.survey(file, options)).leaves_a_choice:
            return _start(request, service, store, app, choices, file)
    form = choices.model_dump() | {"survey": found.model_dump()}
    return see_other(f"/new/{uploads.add(store, app.name, file.name, file.content.read(), form).id}")


@router.get("/{upload}")
def choice_form(request: Request, upload: OwnUpload, service: TheService) -> Response:
    choices, found = Choices(**upload.form), _survey_of(upload, service)
    return render(request, "choose.html", upload=upload, choices=choices, survey=found)


@router.post("/{upload}")
def take_choice(
    request: Request,
    upload: OwnUpload,
    app: Profile,
    service: TheService,
    store: TheStore,
    ticked: Annotated[Choices, Form()],
) -> Response:
    choices, found = Choices(**upload.form), _survey_of(upload, service)
    if not ticked.column or (len(found.sheets) > 1 and not ticked.sheet):
        raise InputError("tick at least one column" + ", and one sheet" * (len(found.sheets) > 1))
    sheets = [sheet for sheet in found.sheets if sheet.name in ticked.sheet or len(found.sheets) == 1]
    # A column that only an unticked sheet has would be refused as unknown.
    columns = [name for name in ticked.column if any(name in (*sheet.checked, *sheet.others) for sheet in sheets)]
    if not columns:
        raise InputError("no ticked sheet has a ticked column")
    is_as_found = set(columns) == {name for sheet in sheets for name in sheet.checked}
    choices.column = [] if is_as_found else columns
    choices.sheet = [] if set(ticked.sheet) == set(found.sheets_read) else ticked.sheet
    with _in_the_forms_words():
        return _start(request, service, store, app, choices, surveys.file_of(upload), upload)


def _start(
    request: Request,
    service: Service,
    store: Store,
    app: Application,
    choices: Choices,
    file: File,
    upload: uploads.Upload | None = None,
) -> Response:
    options = intake.client_options(service, choices.for_run())
    links = chain(_links_beside(choices.links, options), intake.links_in(file, options))
    if choices.action == "watch":
        return _tell_of_watches(request, watch_views.add(store, app, links, choices.for_watches()))
    run = intake.submit(service, store, app.name, options, links, name=choices.name)
    if upload:
        uploads.remember_run(store, upload.id, run.id, upload.form | choices.model_dump())
    return see_other(f"/runs/{run.id}")


def _tell_of_watches(request: Request, report: watch_views.AddedWatches) -> Response:
    said = [f"Now watching {counted(report.added, 'new link')}." if report.added else "No link was added."]
    if report.already_watched:
        said.append(f"{counted(report.already_watched, 'link was', 'links were')} watched already.")
    if report.refused:
        said.append(f"{counted(report.refused, 'line')} cannot be watched.")
    refusals = (f"{each.link[:200]}: {each.why}" for each in report.refusals[:REFUSALS_SHOWN])
    return done(request, "/watches", " ".join(said), *refusals)


def _links_beside(text: str, options: Options) -> Iterator[Link]:
    """Those that were pasted as well as a file chosen. The choices of how to read are for the file."""
    if text.strip():
        yield from intake.links_in(_pasted(text), replace(options, encoding=None, sheet=(), column=()))


def _pasted(text: str) -> File:
    return File(PASTED, io.BytesIO(text.encode(errors="replace")))


def _survey_of(upload: uploads.Upload, service: Service) -> Survey:
    if "survey" in upload.form:
        return Survey(**upload.form["survey"])
    return surveys.survey(surveys.file_of(upload), service.config.options)  # It came through the API.


@contextmanager
def _in_the_forms_words() -> Iterator[None]:
    try:
        yield
    except (InputError, OptionError) as error:
        said = without_flags(str(error))
        for theirs, ours in _ADVICE.items():
            said = said.replace(theirs, ours)
        raise InputError(said) from error
