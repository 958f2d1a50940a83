"""The bodies of the native API."""

from typing import Annotated, Any, Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from linkcheck.items import Trend
from linkcheck.reasons import Reason, Verdict
from linkcheck.store import run_pages
from linkcheck.store.submissions import State

MAX_LINKS = 1_000_000
MAX_PAGES = 100_000
MAX_ID = 2**53
MAX_TEXTS = 200
MAX_TEXT_LENGTH = 2000

Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
Texts = Annotated[list[Text], Field(max_length=MAX_TEXTS)]
Name = Annotated[str, Field(max_length=200)]
Search = Annotated[
    str, Field(max_length=500, description="Only those that show this phrase, in any case. Quotes make several.")
]
Every = Literal["day", "week"]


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


class Site(RunOptions):
    url: Text = Field(description="Where to start. The pages under it are followed, and other links checked once.")
    name: Name = Field(default="", description="What to call the run.")
    depth: int | None = Field(default=None, ge=0, le=1000, description="Only links within this many clicks.")
    max_pages: int = Field(default=10_000, ge=1, le=MAX_PAGES, description="Follow the links of so many pages.")
    internal: bool = Field(default=False, description="Check only the links inside the site.")


class Reading(BaseModel):
    model_config = ConfigDict(extra="forbid")

    column: Texts = Field(default=[], description="The columns with the links, if they are not found by themselves.")
    sheet: Texts = Field(default=[], description="Read only these sheets of a workbook.")
    encoding: Text | None = Field(default=None, description="The file's, if it is not Unicode or Western European.")


class FileOptions(Reading, RunOptions):
    name: Name = Field(default="", description="What to call the run, if not by the file's name.")


class Upload(FileOptions):
    file: UploadFile = Field(description="A list or a document, in any format that `linkcheck check` reads.")


class Repeat(BaseModel):
    model_config = ConfigDict(extra="forbid")

    every: Every


class Repeating(BaseModel):
    every: Every
    next_at: str


class ResultFilter(BaseModel):
    verdict: list[Verdict] = Field(default=[], description="Only these verdicts. Repeatable.")
    reason: Reason | None = Field(default=None, description="Only this reason.")
    trend: Trend | None = Field(default=None, description="Only links that compare so with their earlier checks.")
    containing: Search = ""

    @property
    def wanted(self) -> run_pages.Filter:
        return run_pages.Filter(self.verdict, self.reason, self.trend, self.containing)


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
    verdicts_so_far: dict[Verdict, int] = Field(description="The same counts, at any time.")
    trends: dict[Trend, int] = Field(description="How many links changed since their last check, or stay broken.")
    repeats: Repeating | None
    by_command: bool = Field(description="It was made from the command line. Only the store's owner sees it.")


class RunDetail(Run):
    reasons: dict[Reason, int]
    rules: dict[str, Any] = Field(description="The options that its client chose.")
    notes: list[str] = Field(description="What was left out of it, or slowed it.")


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
