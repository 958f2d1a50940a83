"""The bodies of the native API."""

from typing import Annotated, Any

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from linkcheck.reasons import Reason, Verdict
from linkcheck.store.submissions import State

MAX_LINKS = 1_000_000
MAX_TEXTS = 200
MAX_TEXT_LENGTH = 2000

Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Texts = Annotated[list[Text], Field(max_length=MAX_TEXTS)]


class CheckOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    failure_text: Texts = Field(default=[], description="A page that shows one of these texts is broken.")
    require_text: Texts = Field(default=[], description="A page that does not show all of these texts is broken.")
    user_agent: Text | None = Field(default=None, description="The User-Agent header to send.")
    timeout: float | None = Field(default=None, ge=0.1, le=120, description="Seconds allowed for each request.")
    retries: int | None = Field(default=None, ge=0, le=5, description="Further tries after a fault that may pass.")
    robots: bool | None = Field(default=None, description="Skip links that the site's robots.txt forbids.")


class RunOptions(CheckOptions):
    callback: Text | None = Field(default=None, description="POST the results to this address, as JSON in batches.")
    callback_secret: Text | None = Field(default=None, description="Sign the callbacks with this secret.")


class OneLink(CheckOptions):
    url: str = Field(description="The link to check.")


class LinkList(RunOptions):
    links: list[str] = Field(min_length=1, max_length=MAX_LINKS, fail_fast=True, description="Each gives one result.")
    name: str = Field(default="list", min_length=1, max_length=200, description="What to call the list in reports.")


class FileOptions(RunOptions):
    column: Texts = Field(default=[], description="The columns with the links, if they are not found by themselves.")
    sheet: Texts = Field(default=[], description="Read only these sheets of a workbook.")
    encoding: Text | None = Field(default=None, description="The file's, if it is not Unicode or Western European.")


class Upload(FileOptions):
    file: UploadFile = Field(description="A list in any format that `linkcheck check` reads.")


class Run(BaseModel):
    id: int
    name: str
    state: State
    total: int = Field(description="How many links it has.")
    done: int = Field(description="How many of them have a result.")
    accepted_at: str
    finished_at: str | None
    verdicts: dict[Verdict, int] | None = Field(
        default=None, description="How many links got each verdict. Null while it is running, and in a list of runs."
    )


class Runs(BaseModel):
    runs: list[Run]
    next: int | None = Field(description="`before` for the next page; null on the last.")


class Hop(BaseModel):
    url: str
    status: int
    kind: str


class Result(BaseModel):
    source: str = Field(description="The list's name.")
    line: int = Field(description="The link's place in that list, from 1.")
    input: str = Field(description="The link as it was sent, with its password masked.")
    url: str | None = Field(description="The form that was judged.")
    verdict: Verdict
    reason: Reason
    message: str = Field(description="The reason as a sentence.")
    status: int | None = Field(description="The last HTTP status.")
    final_url: str | None
    redirects: list[Hop]
    warnings: list[str]
    suggestion: str | None = Field(description="A form that works, or the target of a permanent move.")
    content_type: str | None
    size: int | None
    response_ms: int | None
    checked_at: str
    extra: dict[str, Any] = Field(description="The list's other columns.")


class Results(BaseModel):
    results: list[Result]
    next: int | None = Field(description="`after` for the next page; null when there will be no more.")
