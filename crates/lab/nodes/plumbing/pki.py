"""Keys, certificates and kubeconfigs, by openssl."""

import base64
import ipaddress
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .system import Word, run, write


def ensure_key(path: Path, rsa: bool = False) -> None:
    """An elliptic key takes a hundredth of the time, so RSA is for the keys that users see."""
    if not path.exists():
        elliptic = ["ecparam", "-genkey", "-noout", "-name", "prime256v1"]
        write(path, run("openssl", *(["genrsa", "2048"] if rsa else elliptic)), 0o600)


def request(key: Path, subject: str, names: Iterable[str] = ()) -> str:
    """A signing request. `subject` is like /CN=admin/O=system:masters."""
    ensure_key(key)
    listed = ",".join(f"{'IP' if is_address(name) else 'DNS'}:{name}" for name in names)
    extension = ["-addext", f"subjectAltName={listed}"] if listed else []
    return run("openssl", "req", "-new", "-key", key, "-subj", subject, *extension)


def is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class Authority:
    certificate: Path
    key: Path

    def create(self, subject: str, *options: Word) -> "Authority":
        ensure_key(self.key)
        words: list[Word] = ["-days", "3650", "-key", self.key, "-subj", subject, *options]
        write(self.certificate, run("openssl", "req", "-x509", "-new", *words))
        return self

    def sign(self, request: str, days: int = 3650, *extensions: Word) -> str:
        """With the request's extensions, unless openssl's options for others are given."""
        words: list[Word] = ["-CA", self.certificate, "-CAkey", self.key, "-days", str(days)]
        words += ["-set_serial", f"0x{os.urandom(16).hex()}"]
        words += extensions or ["-copy_extensions", "copy"]
        return run("openssl", "x509", "-req", *words, feed=request)

    def issue(
        self,
        certificate: Path,
        key: Path,
        subject: str,
        names: Iterable[str] = (),
        days: int = 3650,
    ) -> None:
        """Good for a server and for a client. Makes the key if there is none."""
        write(certificate, self.sign(request(key, subject, names), days))


def kubeconfig(
    server: str, ca: Path, certificate: Path, key: Path, *, cluster: str, context: str, user: str
) -> str:
    def data(path: Path) -> str:
        return base64.b64encode(path.read_bytes()).decode()

    return f"""\
apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: {data(ca)}
    server: {server}
  name: {cluster}
contexts:
- context:
    cluster: {cluster}
    user: {user}
  name: {context}
current-context: {context}
kind: Config
preferences: {{}}
users:
- name: {user}
  user:
    client-certificate-data: {data(certificate)}
    client-key-data: {data(key)}
"""
