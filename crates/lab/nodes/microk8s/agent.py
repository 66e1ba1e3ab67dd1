"""daemon-cluster-agent: admits nodes, and applies launch configurations."""

import json
import socketserver
import ssl
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from plumbing.api import Object
from plumbing.system import Failure, wait
from snapd import services

from . import arguments, calico, certificates, datastore, dqlite, launch, peers, runtime, tokens
from .layout import ARGS, BACKEND, CERTS, LAUNCHER, lock, store

one_at_a_time = threading.Lock()


class Denied(Failure):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def port() -> str:
    return arguments.value("cluster-agent", "--bind").rsplit(":")[-1]


def join(request: Object, own: str, remote: str) -> Object:
    """agent/pkg/api/v2/join.go. The token is spent even if the node is then refused."""
    token = request["token"]
    if not tokens.judge(tokens.PERSISTENT, token)[0] and not tokens.consume(tokens.CLUSTER, token):
        raise Denied(500, "invalid token")
    if request["port"] != port():
        raise Denied(502, f"the port of the cluster agent port has to be set to {port()}")
    if remote == own:
        raise Denied(503, f"the joining node has the same IP ({own}) as the node we contact")
    with one_at_a_time:
        open_datastore(own, remote)
        if calico.detect_by(remote):
            wait("the CNI is applied", calico.apply, 60)
    lock("no-cert-reissue")
    answer: Object = {
        "ca": certificates.CA.certificate.read_text(),
        "callback_token": tokens.callback(),
        "apiport": arguments.value("kube-apiserver", "--secure-port"),
        "api_authz_mode": arguments.value("kube-apiserver", "--authorization-mode"),
        "hostname_override": remote,
        "kubelet_args": (ARGS / "kubelet").read_text(),
        "cluster_cidr": arguments.value("kube-proxy", "--cluster-cidr"),
    }
    if request["worker"]:
        for name in ("kubelet", "proxy"):
            tokens.append(tokens.REQUESTS, f"{token}-{name}")
        try:
            certificates.admin().get("/api/v1/nodes")
        except Failure as failure:
            raise Failure(f"failed to retrieve list of control plane nodes: {failure}") from None
        return answer
    voters = [it.Address for it in dqlite.members() if it.Role == dqlite.VOTER]
    return answer | {
        "ca_key": certificates.CA.key.read_text(),
        "service_account_key": (CERTS / "serviceaccount.key").read_text(),
        "cluster_cert": dqlite.CERTIFICATE.read_text(),
        "cluster_key": dqlite.KEY.read_text(),
        # This one first, as it is known to be up.
        "voters": sorted(voters, key=lambda address: not address.startswith(f"{own}:")),
    }


def open_datastore(own: str, remote: str) -> None:
    """MaybeUpdateDqliteBindAddress in agent/pkg/snap/util/dqlite.go."""
    failed = "failed to retrieve dqlite cluster nodes"
    known = datastore.addresses_in("cluster.yaml")
    if not known:
        raise Failure(f"{failed}: failed to read list of dqlite nodes")
    if any(address.startswith(f"{remote}:") for address in known):
        raise Failure(f"{failed}: the joining node ({remote}) is already known to dqlite")
    if known == [datastore.ALONE]:
        store(BACKEND / "update.yaml", f"Address: {own}:19001\n")
        services.restart("k8s-dqlite")
        wait("dqlite has its address", lambda: datastore.addresses_in("cluster.yaml") != known)
        wait("the datastore answers", datastore.answers)


def sign(request: Object) -> Object:
    """agent/pkg/api/v1/sign_cert.go."""
    if not tokens.consume(tokens.REQUESTS, request["token"]):
        raise Failure("invalid token")
    return {"certificate": certificates.sign(request["request"])}


def configure(request: Object) -> Object:
    """agent/pkg/api/v1/configure.go."""
    for service in request["service"]:
        arguments.update(service["name"], service.get("arguments", {}))
        if service.get("restart"):
            services.restart("kubelite")
    return {"result": "ok"}


def import_images(content: bytes) -> Object:
    with tempfile.NamedTemporaryFile() as archive:
        archive.write(content)
        archive.flush()
        runtime.ctr("images", "import", archive.name)
    return {"status": "OK"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            status, answer = 200, self.answer(self.rfile.read(int(self.headers["Content-Length"])))
        except Failure as failure:
            status = failure.status if isinstance(failure, Denied) else 500
            answer = {"error": str(failure)}
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self, body: bytes) -> Object:
        if self.path == peers.JOIN:
            return join(
                json.loads(body), self.headers["Host"].split(":")[0], self.client_address[0]
            )
        if self.path == peers.SIGN:
            return sign(json.loads(body))
        if not tokens.judge(tokens.CALLBACK, self.headers.get(peers.CALLBACK_HEADER, ""))[0]:
            raise Denied(401, "invalid token")
        if self.path == peers.IMPORT:
            return import_images(body)
        if self.path == peers.CONFIGURE:
            return configure(json.loads(body))
        if self.path == peers.ADMIT:
            return datastore.admit(json.loads(body)["address"])
        raise Denied(404, "not found")


def watch_launcher() -> None:
    """agent/cmd/cluster-agent.go: a file is tried until it has been applied."""
    while True:
        time.sleep(5)
        for path in sorted(LAUNCHER.glob("*.yaml")):
            try:
                launch.apply(launch.read(path), is_running=True)
                path.rename(f"{path}.applied")
                print(f"Successfully applied {path}", file=sys.stderr)
            except Failure as failure:
                print(f"Failed to apply configuration file {path}: {failure}", file=sys.stderr)


def serve() -> int:
    threading.Thread(target=watch_launcher, daemon=True).start()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificates.pair("server"))
    host = arguments.value("cluster-agent", "--bind").rsplit(":")[0]
    server = ThreadingHTTPServer((host, int(port())), Handler, bind_and_activate=False)
    # Its own server_bind would look the host's name up.
    socketserver.TCPServer.server_bind(server)
    server.server_activate()
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.serve_forever()
    return 0
