"""`linkcheck check`."""

import os
import re
from dataclasses import fields, replace
from typing import Any

import click

from linkcheck.cli.flags import Command, given, option_flags, output_flag
from linkcheck.errors import Exit, OptionError
from linkcheck.options import SPECS, Options
from linkcheck.options.archiving import ArchiveOptions
from linkcheck.urls import address_of_identifier, rough_host

# Endings of files that are also top-level domains.
_FILE_ENDINGS = (".md", ".zip", ".py", ".sh", ".rs", ".ps", ".in", ".data", ".map", ".new", ".one", ".int")
# A check of the last run's links writes no archive, and looks for no further links.
_OF_ONE_RUN = ("finds_links", "site", *(field.name for field in fields(ArchiveOptions)))


@click.command("check", cls=Command)
@click.argument("lists", nargs=-1, metavar="LIST|DOCUMENT|FOLDER|GLOB|URL|- ...")
@output_flag
@option_flags(without=("depth", "max_pages", "max_similar", "ignore_robots"))
def command(lists: tuple[str, ...], outputs: tuple[str, ...], **flags: Any) -> Exit:
    """Check every link in the lists, documents and folders, and any link given by itself.

    \b
    linkcheck check urls.txt -o results.csv
    linkcheck check README.md docs/ 'site/**/*.html' paper.pdf
    linkcheck check https://example.com/a https://example.com/b

    Exits with 1 if something is broken or invalid, or is what --fail-on names; with 2 for a wrong call; and with 3 if
    the run is incomplete.
    """
    from linkcheck.cli.job import run_job

    options = read_arguments(lists, flags)
    if options.recheck and not options.file and not options.urls:
        return _recheck_last_run(options, outputs)
    return run_job(options, None, outputs)


def _recheck_last_run(options: Options, outputs: tuple[str, ...]) -> Exit:
    """With that run's rules too, unless others are given: without them a page that failed one would seem mended."""
    from linkcheck.cli.job import run_job
    from linkcheck.runs import existing_store, find_run
    from linkcheck.store.provenance import HOW_TO_TRUST
    from linkcheck.store.reuse import StoredLinks

    with existing_store(options.db) as store:
        last = find_run(store, "last")
        unset = (
            name
            for name, spec in SPECS.items()
            if spec.affects_verdict and name not in _OF_ONE_RUN and getattr(options, name) == getattr(Options, name)
        )
        taken = {name: value for name in unset if (value := getattr(last.options, name)) != getattr(Options, name)}
        if not store.is_trusted and (harmful := [name for name in taken if not SPECS[name].harmless]):
            raise OptionError(f"a store that was made elsewhere may not set {harmful[0]!r}; {HOW_TO_TRUST}")
        options = replace(options, **taken, file=last.options.file)
        if last.options.site:
            from linkcheck.sites.starts import start_links

            options = replace(options, site=last.options.site, urls=last.options.urls, finds_links=True)
            return run_job(options, start_links(options), outputs)
        if last.options.finds_links and last.options.file:  # The documents may have been mended.
            exclude_path = options.exclude_path or last.options.exclude_path
            return run_job(replace(options, urls=last.options.urls, exclude_path=exclude_path), None, outputs)
        return run_job(options, StoredLinks(store, last), outputs, trusted=last.trusted)


def read_arguments(lists: tuple[str, ...], flags: dict[str, Any]) -> Options:
    """Options in which each argument has become a list to read or a link to check."""
    links = [argument for argument in lists if _is_link(argument)]
    files = [argument for argument in lists if not _is_link(argument)]
    return Options.build(given(flags | {"file": (*files, *flags["file"]), "urls": (*links, *flags["urls"])}))


def _is_link(argument: str) -> bool:
    """A mistyped file name must be an error, so a bare name is a host only if it plainly is one."""
    if "://" in argument or argument.startswith(("mailto:", "tel:")):
        return True
    if os.path.lexists(argument) or argument == "-":
        return False
    if address_of_identifier(argument):
        return True
    host = rough_host(argument)
    if "*" in host or ("*" in argument and os.path.isdir(argument.partition("/")[0])):
        return False
    if re.fullmatch(r"www\..+\..+|localhost|\d+\.\d+\.\d+\.\d+|\[.*\]", host) or re.match(
        r"[^/\\]+:\d+(/|$)", argument
    ):
        return True
    from linkcheck.verdicts.paths import has_public_suffix

    return has_public_suffix(host) and not host.endswith(_FILE_ENDINGS)
