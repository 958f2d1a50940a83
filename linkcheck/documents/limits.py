"""How large a document may be. docs/documents.md states the same."""

MAX_TEXT_BYTES = 64_000_000  # Of a text format, and of one part of a zipped one.
MAX_BYTES = 256_000_000  # Of a PDF or a zipped format, and of the parts that are unpacked from it.
# For a reader in a child process: that of PDFs, and any reader of a stranger's upload.
MAX_SECONDS = 120
MAX_MEMORY = 2_000_000_000
