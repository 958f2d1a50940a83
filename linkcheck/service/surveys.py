"""Looking at a file before its links are checked: which sheets and columns would be read."""

import io
from typing import Annotated

from fastapi import Depends, HTTPException, Path
from pydantic import BaseModel, Field

from linkcheck.documents.uploads import is_document
from linkcheck.lists import survey_list
from linkcheck.options import Options
from linkcheck.service import intake
from linkcheck.service.context import Application, TheStore
from linkcheck.service.intake import File
from linkcheck.service.models import MAX_ID
from linkcheck.store import uploads


class Sheet(BaseModel):
    name: str | None = Field(description="null for a table that is not in a workbook.")
    checked: list[str] = Field(description="The columns whose links would be checked.")
    others: list[str]
    passed_over: dict[str, str] = Field(description="Those of `others` that hold links too, each with the reason.")
    why_unread: str | None


class Survey(BaseModel):
    links: int
    sheets: list[Sheet] = Field(description="Empty for a plain list and for a document.")

    @property
    def leaves_a_choice(self) -> bool:
        return sum(max(1, len(sheet.checked) + len(sheet.others)) for sheet in self.sheets) > 1

    @property
    def sheets_read(self) -> list[str]:
        return [sheet.name for sheet in self.sheets if sheet.name and not sheet.why_unread]

    @property
    def columns_read(self) -> list[str]:
        return list(dict.fromkeys(name for sheet in self.sheets if not sheet.why_unread for name in sheet.checked))


def survey(file: File, options: Options) -> Survey:
    if is_document(file.name):
        found = Survey(links=sum(1 for _ in intake.links_in(file, options)), sheets=[])
    else:
        with intake.in_clients_words():
            found = Survey.model_validate(
                survey_list(file.content, file.name, options, trusted=False), from_attributes=True
            )
    file.content.seek(0)
    return found


def file_of(upload: uploads.Upload) -> File:
    return File(upload.name, io.BytesIO(upload.content))


def _own_upload(upload: Annotated[int, Path(ge=1, le=MAX_ID)], app: Application, store: TheStore) -> uploads.Upload:
    if found := uploads.get(store, app, upload):
        return found
    raise HTTPException(404, f"there is no such upload; the latest {uploads.KEPT_FILES} are kept, for a day")


OwnUpload = Annotated[uploads.Upload, Depends(_own_upload)]
