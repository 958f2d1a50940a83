"""The documents of one run, from their names to the stored verdicts on their local links."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec

from linkcheck.documents.formats import PDF
from linkcheck.documents.gathering import DocumentLinks
from linkcheck.documents.ignoring import with_ignore_files
from linkcheck.documents.walk import find_documents
from linkcheck.errors import MissingExtra, OptionError
from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.store.database import Store
from linkcheck.store.documents import Place, settle_rows
from linkcheck.store.notes import set_note
from linkcheck.store.runs import Run
from linkcheck.urls import mask_password


class Documents:
    def __init__(self, paths: Sequence[str], options: Options) -> None:
        if options.cluster:
            raise OptionError("the option 'cluster' is for lists; documents are checked from one machine")
        documents = find_documents(paths, options.exclude_path)
        pdfs = [document for document in documents if document.format == PDF]
        self._unread = 0
        if pdfs and not find_spec("pypdfium2"):
            if len(pdfs) == len(documents) or any(pdf.start.is_file for pdf in pdfs):
                raise MissingExtra("pdf", "reading a PDF")
            documents, self._unread = [document for document in documents if document.format != PDF], len(pdfs)
        self._count = len(documents)
        starts = dict.fromkeys(document.start for document in documents)
        folders = [".", *(start.root for start in starts), *(start.folder for start in starts if not start.is_file)]
        self.options = replace(with_ignore_files(options, dict.fromkeys(folders)), finds_links=True)
        self.links = DocumentLinks(documents, self.options)

    def settle(self, store: Store, run: Run) -> None:
        """Once the run has read `links`."""
        settle_rows(store, run, self._result_for)
        note = f"Looked in {self._count:,} document{'s' * (self._count != 1)}"
        if since := self.options.since:
            note += f", for the links added or broken since {since}"
        if self._unread:
            note += f'. PDF files need the "pdf" extra, so {self._unread:,} more went unread'
        set_note(store, run.id, "documents", note + ".")

    def _result_for(self, address: str) -> tuple[Result, list[Place]] | None:
        if not (waiting := self.links.judged.get(address)):
            return None
        (finding, url, final_url, suggestion, warnings, _), further = waiting.popleft()
        url, suggestion = url and mask_password(url), suggestion and mask_password(suggestion)
        return Result.of(finding, url=url, final_url=final_url, suggestion=suggestion, warnings=list(warnings)), further
