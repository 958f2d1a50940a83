"""The clients for gs:// and s3:// addresses."""

import os
from typing import Any

from linkcheck.errors import MissingExtra


def bucket_files(address: str) -> Any:
    """An fsspec file system, with the credentials that the cloud's own tools would use. It caches no listing."""
    scheme = address.partition("://")[0]
    try:
        if scheme == "s3":
            from s3fs import S3FileSystem

            return S3FileSystem(use_listings_cache=False)
        # The package's default class first asks a second API what kind of bucket it has, which needs more rights.
        from gcsfs.core import GCSFileSystem
    except ImportError as error:
        raise MissingExtra("s3" if scheme == "s3" else "gcs", f"An address that starts with {scheme}://") from error
    # As in Google's own clients, an emulator gets no credentials.
    return GCSFileSystem(token="anon" if os.environ.get("STORAGE_EMULATOR_HOST") else None, use_listings_cache=False)
