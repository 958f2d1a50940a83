"""Certificates with any dates and issuers."""

from datetime import UTC, datetime, timedelta

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from tests.support.web import reply


class Issued:
    """A certificate and its key. trustme cannot name an issuer's address."""

    def __init__(self, name, issuer=None, *, authority=False, found_at=(), days=(-1, 90), issuer_name=None):
        self.key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        subject = x509.Name.from_rfc4514_string(f"CN={name}")
        claimed = x509.Name.from_rfc4514_string(f"CN={issuer_name or name}")
        builder = x509.CertificateBuilder(
            issuer.certificate.subject if issuer else claimed,
            subject,
            self.key.public_key(),
            x509.random_serial_number(),
            *(now + timedelta(days=day) for day in days),
        ).add_extension(x509.BasicConstraints(authority, None), critical=True)
        if not authority:
            builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        if found_at:
            method = x509.AuthorityInformationAccessOID.CA_ISSUERS
            access = [x509.AccessDescription(method, x509.UniformResourceIdentifier(each)) for each in found_at]
            builder = builder.add_extension(x509.AuthorityInformationAccess(access), critical=False)
        self.certificate = builder.sign((issuer or self).key, hashes.SHA256())

    def file(self, encoding=Encoding.DER):
        return reply(200, self.certificate.public_bytes(encoding), content_type="application/pkix-cert")

    def served(self, *chain):
        key = self.key.private_bytes(Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        own, *rest = (each.certificate.public_bytes(Encoding.PEM) for each in (self, *chain))
        return trustme.LeafCert(key, own, rest)


def issuer_of(authority):
    """A trustme.CA, as an Issued."""
    root = Issued("unused")
    root.certificate = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    root.key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    return root
