"""Signing in to Google as a service account."""

import time
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import orjson
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import pkcs12

TOKEN_URL = "https://oauth2.googleapis.com/token"
SCOPE = "https://www.googleapis.com/auth/spreadsheets.readonly"


@dataclass(frozen=True)
class ServiceAccount:
    email: str
    key: rsa.RSAPrivateKey

    @classmethod
    def from_json(cls, path: Path) -> Self:
        try:
            file = orjson.loads(path.read_bytes())
            return cls._of(file["client_email"], serialization.load_pem_private_key(file["private_key"].encode(), None))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ValueError(f"{path} is not the JSON key of a service account") from None

    @classmethod
    def from_pkcs12(cls, path: Path, password: str, email: str) -> Self:
        try:
            return cls._of(email, pkcs12.load_key_and_certificates(path.read_bytes(), password.encode())[0])
        except ValueError:
            raise ValueError(f"{path} is not a PKCS#12 key that google_pkcs12_secret opens") from None

    @classmethod
    def _of(cls, email: str, key: object) -> Self:
        if not isinstance(key, rsa.RSAPrivateKey):
            raise ValueError("not an RSA key")
        return cls(email, key)

    def grant(self) -> dict[str, str]:
        """The form that asks for an access token (RFC 7523)."""
        now = int(time.time())
        claims = {"iss": self.email, "scope": SCOPE, "aud": TOKEN_URL, "iat": now, "exp": now + 3600}
        signed = b".".join(_base64(orjson.dumps(part)) for part in ({"alg": "RS256", "typ": "JWT"}, claims))
        token = signed + b"." + _base64(self.key.sign(signed, padding.PKCS1v15(), hashes.SHA256()))
        return {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": token.decode()}


def _base64(data: bytes) -> bytes:
    return urlsafe_b64encode(data).rstrip(b"=")
