"""Whose certificates are trusted, and how libcurl is told so on each system."""

import os
import ssl
import sys
import tempfile
from functools import cache
from hashlib import sha256
from pathlib import Path

import pycurl

# Windows' own TLS, which pycurl's wheels use there. Elsewhere it is OpenSSL. One in brackets is not in use.
SCHANNEL = "Schannel" in pycurl.version.split()


def trust_store() -> str:
    """A file of the trusted authorities. On macOS libcurl asks the Keychain about what that does not cover."""
    if named := os.environ.get("SSL_CERT_FILE"):
        return named
    if sys.platform == "win32":
        return _windows_authorities()
    return ssl.get_default_verify_paths().cafile or _mozillas_authorities()


def _mozillas_authorities() -> str:
    import certifi

    return certifi.where()


if sys.platform == "win32":

    @cache
    def _windows_authorities() -> str:
        """With Mozilla's, since Windows fetches a public root only once one of its own programs has needed it.

        Given a file, libcurl verifies for itself. Without one it leaves that to Schannel, which under Wine takes any.
        """
        from filelock import FileLock  # Slow to import, and workers have no other use for it.

        roots = ssl.create_default_context(cafile=_mozillas_authorities()).get_ca_certs(binary_form=True)
        roots += [
            root
            for root, encoding, purposes in ssl.enum_certificates("ROOT")
            if encoding == "x509_asn" and (isinstance(purposes, bool) or ssl.Purpose.SERVER_AUTH.oid in purposes)
        ]
        content = "".join(map(ssl.DER_cert_to_PEM_cert, sorted(set(roots)))).encode()
        # Named by its content, so that all our processes share one file and none has to remove it.
        path = Path(tempfile.gettempdir(), f"linkcheck-authorities-{sha256(content).hexdigest()[:16]}.pem")
        with FileLock(f"{path}.lock"):
            if not path.is_file() or path.read_bytes() != content:
                path.write_bytes(content)
        return str(path)


def tls_options(ca_file: str) -> dict[int, str | int]:
    """For a new handle."""
    if SCHANNEL:
        return {pycurl.CAINFO: ca_file, pycurl.SSL_OPTIONS: pycurl.SSLOPT_NO_REVOKE}
    asks_keychain = sys.platform == "darwin" and not os.environ.get("SSL_CERT_FILE")
    flags = pycurl.SSLOPT_NATIVE_CA if asks_keychain else 0
    # No browser offers DHE, and servers that prefer it often have a weak group. Only OpenSSL reads this syntax.
    ciphers = {pycurl.SSL_CIPHER_LIST: "DEFAULT:!kDHE"} if " OpenSSL/" in pycurl.version else {}
    return {pycurl.CAINFO: ca_file, pycurl.SSL_OPTIONS: flags, **ciphers}


def options_for_chain(chain: bytes) -> dict[int, bytes | int]:
    """The chain is verified up to one of our roots and ends with it. libcurl verifies it again, with the server's."""
    flags = pycurl.SSLOPT_NO_REVOKE if SCHANNEL else pycurl.SSLOPT_NO_PARTIALCHAIN
    return {pycurl.CAINFO_BLOB: chain, pycurl.SSL_OPTIONS: flags}
