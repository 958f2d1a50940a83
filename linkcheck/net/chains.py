"""Reading and verifying certificates, for chains that have to be completed."""

import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import pkcs7
from OpenSSL import crypto

MAX_CERTIFICATES = 20  # In one file or handshake.
_SECOND = timedelta(seconds=1)
_UNREADABLE = (ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType)


def read_certificates(data: bytes) -> list[x509.Certificate]:
    """Authorities publish theirs in DER, in PEM or in a PKCS #7 bundle."""
    with warnings.catch_warnings(action="ignore"):  # About others' encodings, of no use to our user.
        with suppress(*_UNREADABLE):
            return [x509.load_der_x509_certificate(data)]
        for read in (x509.load_pem_x509_certificates, pkcs7.load_der_pkcs7_certificates):
            with suppress(*_UNREADABLE, UnsupportedAlgorithm):
                return read(data)[:MAX_CERTIFICATES]
    return []


def issuer_addresses(certificate: x509.Certificate) -> list[str]:
    try:
        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except (x509.ExtensionNotFound, *_UNREADABLE):
        return []
    return [
        each.access_location.value
        for each in access
        if each.access_method == x509.AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(each.access_location, x509.UniformResourceIdentifier)
    ]


class Authorities:
    def __init__(self, ca_file: str) -> None:
        self._store = crypto.X509Store()
        self._store.load_locations(ca_file)

    def issuers_of(self, leaf: x509.Certificate, others: list[x509.Certificate]) -> bytes | None:
        """The chain above `leaf`, in PEM, if `others` lead from it to a trusted root. They are not trusted."""
        # At a time when the leaf is valid: if it is not now, libcurl will say so, and that is the better reason.
        self._store.set_time(max(leaf.not_valid_before_utc, min(datetime.now(UTC), leaf.not_valid_after_utc - _SECOND)))
        try:
            first, *rest = map(crypto.X509.from_cryptography, (leaf, *others))
            chain = crypto.X509StoreContext(self._store, first, rest).get_verified_chain()
        except (crypto.X509StoreContextError, crypto.Error):
            return None
        return b"".join(crypto.dump_certificate(crypto.FILETYPE_PEM, each) for each in chain[1:])
