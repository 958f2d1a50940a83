"""Reading and verifying certificates, for chains that have to be completed."""

import warnings
from contextlib import suppress
from datetime import UTC, datetime

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID
from OpenSSL import crypto

from linkcheck.reasons import Reason

MAX_CERTIFICATES = 20  # In one file or handshake.
_NO_CHECK_TIME = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME, which pyOpenSSL does not name.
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


def plain_fault(certificate: x509.Certificate) -> Reason | None:
    """What is wrong with it whoever is trusted."""
    now = datetime.now(UTC)
    if certificate.issuer == certificate.subject:
        return Reason.CERTIFICATE_SELF_SIGNED
    if certificate.not_valid_after_utc < now:
        return Reason.CERTIFICATE_EXPIRED
    return Reason.CERTIFICATE_NOT_YET_VALID if now < certificate.not_valid_before_utc else None


def issuer_addresses(certificate: x509.Certificate) -> list[str]:
    try:
        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except (x509.ExtensionNotFound, *_UNREADABLE):
        return []
    return [
        each.access_location.value
        for each in access
        if each.access_method == AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(each.access_location, x509.UniformResourceIdentifier)
    ]


class Authorities:
    def __init__(self, ca_file: str) -> None:
        # The second ignores dates: libcurl then finds what has expired, and that is the better reason to give.
        self._stores = crypto.X509Store(), crypto.X509Store()
        for store in self._stores:
            store.load_locations(ca_file)
        self._stores[1].set_flags(_NO_CHECK_TIME)

    def issuers_of(self, leaf: x509.Certificate, others: list[x509.Certificate]) -> bytes | None:
        """The chain above `leaf`, in PEM, if `others` lead from it to a trusted root. They are not trusted."""
        for store in self._stores:
            with suppress(crypto.X509StoreContextError, crypto.Error):
                first, *rest = map(crypto.X509.from_cryptography, (leaf, *others))
                chain = crypto.X509StoreContext(store, first, rest).get_verified_chain()
                return b"".join(crypto.dump_certificate(crypto.FILETYPE_PEM, each) for each in chain[1:])
        return None
