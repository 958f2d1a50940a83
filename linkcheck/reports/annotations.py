"""Workflow commands that make GitHub Actions show each failing link beside its line."""

from itertools import chain, islice

import click

from linkcheck.items import Result
from linkcheck.reasons import Verdict
from linkcheck.reports.listing import place_of
from linkcheck.reports.problems import Problem, problem_of
from linkcheck.reports.terminal import is_github_actions, printable
from linkcheck.store.database import Store
from linkcheck.store.results import read_results

MAX_ANNOTATIONS = 50  # As many as GitHub keeps of a job.

_IN_DATA = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_DATA, _PROPERTY = str.maketrans(_IN_DATA), str.maketrans(_IN_DATA | {":": "%3A", ",": "%2C"})


def annotate(store: Store, run_id: int, *, err: bool) -> None:
    """It prints nothing elsewhere. The runner reads commands from both streams."""
    if is_github_actions():
        worst_first = ((Verdict.BROKEN, Verdict.INVALID), (Verdict.UNSURE, Verdict.SKIPPED))
        results = chain.from_iterable(read_results(store, run_id, verdicts=each) for each in worst_first)
        commands = (_command(problem, result) for result in results if (problem := problem_of(result)))
        for command in islice(commands, MAX_ANNOTATIONS):
            click.echo(command, err=err)


def _command(problem: Problem, result: Result) -> str:
    title = f"{result.verdict.capitalize()} link ({problem.kind.replace('_', ' ')})"
    place = {"file": problem.path, "line": problem.line, "col": problem.column} if problem.path else {}
    properties = (f"{name}={str(it).translate(_PROPERTY)}" for name, it in (place | {"title": title}).items() if it)
    text = problem.text if problem.path else f"{problem.text} (at {printable(place_of(result), 500)})"
    return f"::{problem.level} {','.join(properties)}::{text.translate(_DATA)}"
