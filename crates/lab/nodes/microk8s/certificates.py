"""Certificates and kubeconfigs, after microk8s-resources/actions/common/utils.sh."""

import hashlib
import re
import ssl
import tempfile
from pathlib import Path

from plumbing import pki
from plumbing.api import Api
from plumbing.system import addresses, run, succeeds

from . import arguments
from .layout import CERTS, CREDENTIALS, hostname, store

CA = pki.Authority(CERTS / "ca.crt", CERTS / "ca.key")
FRONT_CA = pki.Authority(CERTS / "front-proxy-ca.crt", CERTS / "front-proxy-ca.key")
REMOTE_CA = CERTS / "ca.remote.crt"
TEMPLATE = CERTS / "csr.conf.template"
SETTINGS = CERTS / "csr.conf"
SERVICE = "kubernetes.default.svc.cluster.local"


def pair(name: str) -> tuple[Path, Path]:
    return CERTS / f"{name}.crt", CERTS / f"{name}.key"


def write_template(extra: list[str] | None) -> None:
    """certs/csr.conf.template counts its names from 1, and agent/pkg/util/csr.go from 0."""
    names = [SERVICE.rsplit(".", cut)[0] for cut in range(4, -1, -1)]
    names += ["127.0.0.1", "10.152.183.1", *(extra or [])]
    listed = ""
    for kind in ("DNS", "IP"):
        chosen = [name for name in names if pki.is_address(name) == (kind == "IP")]
        for number, name in enumerate(chosen, 1 if extra is None else 0):
            listed += f"{kind}.{number} = {name}\n"
    text = f"""\
[ req ]
prompt = no
distinguished_name = dn

[ dn ]
O = Canonical
CN = 127.0.0.1

[ alt_names ]
{listed}#MOREIPS

[ v3_ext ]
basicConstraints=CA:FALSE
keyUsage=keyEncipherment,digitalSignature
extendedKeyUsage=serverAuth,clientAuth
subjectAltName=@alt_names
"""
    store(TEMPLATE, text)


def render() -> str:
    """render_csr_conf."""
    template = TEMPLATE.read_text()
    free = (n for n in range(3, 999) if not re.search(rf"(?m)^IP\.{n}", template))
    return template.replace("#MOREIPS", "\n".join(f"IP.{next(free)} = {it}" for it in addresses()))


def issue_server(name: str) -> None:
    """gen_server_cert and gen_proxy_client_cert."""
    certificate, key = pair(name)
    pki.ensure_key(key)
    authority, subject = (CA, []) if name == "server" else (FRONT_CA, ["-subj", f"/CN={name}"])
    request = run("openssl", "req", "-new", "-key", key, "-config", SETTINGS, *subject)
    store(certificate, authority.sign(request, 365, "-extensions", "v3_ext", "-extfile", SETTINGS))


def produce() -> bool:
    """produce_certs. Says whether the server's names have changed."""
    for name in ("ca", "serviceaccount"):
        pki.ensure_key(CERTS / f"{name}.key", rsa=True)
    for authority, name in ((CA, "10.152.183.1"), (FRONT_CA, "front-proxy-ca")):
        if not authority.certificate.exists():
            authority.create(f"/CN={name}")
    rendered = render()
    if SETTINGS.exists() and SETTINGS.read_text() == rendered:
        return False
    store(SETTINGS, rendered)
    issue_server("server")
    issue_server("front-proxy-client")
    return True


def follow_ca() -> bool:
    """ensure_server_ca. Says whether the server's certificate was another CA's."""
    if succeeds("openssl", "verify", "-trusted", CA.certificate, CERTS / "server.crt"):
        return False
    issue_server("server")
    return True


def subjects() -> dict[str, str]:
    return {
        "kubelet": f"/CN=system:node:{hostname()}/O=system:nodes",
        "client": "/CN=admin/O=system:masters",
        "proxy": "/CN=system:kube-proxy",
        "scheduler": "/CN=system:kube-scheduler",
        "controller": "/CN=system:kube-controller-manager",
        "apiserver-kubelet-client": "/CN=kube-apiserver-kubelet-client/O=system:masters",
    }


def request(name: str) -> str:
    key = pair(name)[1]
    pki.ensure_key(key, rsa=name == "client")
    return pki.request(
        key, subjects()[name], [hostname(), *addresses()] if name == "kubelet" else []
    )


def write_kubeconfig(name: str, ca: Path, server: str) -> None:
    user = subjects()[name].split("/")[1].removeprefix("CN=")
    text = pki.kubeconfig(
        f"https://{server}",
        ca,
        *pair(name),
        cluster="microk8s-cluster",
        context="microk8s",
        user=user,
    )
    store(CREDENTIALS / f"{name}.config", text)


def sign(request: str) -> str:
    """sign_certificate. It adds only the request's names, and with none 3.0 writes version 1."""
    shown = run("openssl", "req", "-text", "-noout", feed=request)
    names = re.findall(r"Subject Alternative Name:.*\n\s*(.+)", shown)
    with tempfile.NamedTemporaryFile("w") as extensions:
        wanted = "".join(f"subjectAltName = {it.replace('IP Address:', 'IP:')}" for it in names)
        print(wanted, file=extensions, flush=True)
        return CA.sign(request, 3650, "-sha256", "-extfile", extensions.name)


def issue_clients() -> None:
    """create_user_certs_and_configs."""
    for name in subjects():
        store(pair(name)[0], sign(request(name)))
        if name != "apiserver-kubelet-client":
            write_kubeconfig(name, CA.certificate, local_server())


def local_server() -> str:
    return f"127.0.0.1:{arguments.value('kube-apiserver', '--secure-port')}"


def admin() -> Api:
    return Api(local_server(), CA.certificate, pair("client"))


def fingerprint() -> str:
    """server_cert_check."""
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(pair("server")[0].read_text())).hexdigest()[:12]
