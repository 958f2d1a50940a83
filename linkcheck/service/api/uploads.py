"""Files that are looked at before a run or watches are made of them."""

from typing import Annotated

from fastapi import Form, UploadFile
from pydantic import Field

from linkcheck.service import intake, models, own_runs, surveys, watch_views
from linkcheck.service.context import Application, Profile, TheService, TheStore
from linkcheck.service.routing import native_router
from linkcheck.service.surveys import OwnUpload
from linkcheck.store import uploads

router = native_router(tags=["uploads"])


class FileToKeep(models.Reading):
    file: UploadFile = Field(description="A list or a document, in any format that `linkcheck check` reads.")


class KeptFile(surveys.Survey):
    id: int
    name: str


class WatchesOfAnUpload(models.Reading, watch_views.Adding):
    pass


@router.post("/uploads", status_code=201)
def keep_a_file(
    body: Annotated[FileToKeep, Form(media_type="multipart/form-data")],
    app: Application,
    service: TheService,
    store: TheStore,
) -> KeptFile:
    """Nothing is checked yet. The reply says which sheets and columns would be."""
    file = intake.File.of(body.file)
    found = surveys.survey(file, intake.reading_options(service, body))
    kept = uploads.add(store, app, file.name, file.content.read(), {})
    return KeptFile(id=kept.id, name=kept.name, **dict(found))


@router.post("/uploads/{upload}/survey")
def look_at_a_file(upload: OwnUpload, body: models.Reading, service: TheService) -> KeptFile:
    """What would be checked with these choices."""
    found = surveys.survey(surveys.file_of(upload), intake.reading_options(service, body))
    return KeptFile(id=upload.id, name=upload.name, **dict(found))


@router.post("/uploads/{upload}/runs", status_code=202)
def check_a_kept_file(
    upload: OwnUpload, body: models.FileOptions, app: Application, service: TheService, store: TheStore
) -> models.RunDetail:
    """As `POST /runs/upload`, without sending the file again."""
    options = intake.client_options(service, body)
    links = intake.links_in(surveys.file_of(upload), options)
    return own_runs.describe(service, store, intake.submit(service, store, app, options, links, name=body.name))


@router.post("/uploads/{upload}/watches")
def watch_a_kept_file(
    upload: OwnUpload, body: WatchesOfAnUpload, app: Profile, service: TheService, store: TheStore
) -> watch_views.AddedWatches:
    """As `POST /watches/upload`, without sending the file again."""
    links = intake.links_in(surveys.file_of(upload), intake.reading_options(service, body))
    return watch_views.add(store, app, links, body)
