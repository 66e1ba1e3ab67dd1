"""A throwaway certificate authority, since Azure's libraries send no secret over plain HTTP."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_AUTHORITY = "Azure stand-in authority"


class Authority:
    def __init__(self, folder: Path) -> None:
        signer, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        root = _issue(_AUTHORITY, signer, signer, x509.BasicConstraints(True, 0), signs)
        loopback = x509.SubjectAlternativeName([x509.IPAddress(IPv4Address("127.0.0.1"))])
        leaf = _issue("Azure stand-in", key, signer, x509.BasicConstraints(False, None), loopback)

        # SSL_CERT_FILE replaces the system's authorities, which downloads still need.
        system = ssl.get_default_verify_paths().cafile
        self.bundle = folder / "authorities.pem"
        self.bundle.write_bytes(root + (Path(system).read_bytes() if system else b""))

        own = folder / "server.pem"
        own.write_bytes(leaf + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.load_cert_chain(own)
        own.unlink()


def _issue(
    name: str,
    key: ec.EllipticCurvePrivateKey,
    signer: ec.EllipticCurvePrivateKey,
    *critical: x509.ExtensionType,
) -> bytes:
    now = datetime.now(UTC)
    signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    builder = (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
        .issuer_name(x509.Name.from_rfc4514_string(f"CN={_AUTHORITY}"))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=2))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(signed_by, False)
    )
    for extension in critical:
        builder = builder.add_extension(extension, True)
    return builder.sign(signer, hashes.SHA256()).public_bytes(Encoding.PEM)
