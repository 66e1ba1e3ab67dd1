"""A plain client of the Azure stand-in, and bodies that Azure accepts."""

import json
from typing import Any
from urllib.parse import urlencode

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from standins.account import Account
from standins.azure import kinds, login
from standins.azure.backend import Azure
from standins.azure.errors import Json
from standins.backend import Request, Response

ENDPOINT = "https://127.0.0.1:1"
GROUP = f"{kinds.ROOT}/resourceGroups/g"
NETWORK = kinds.id_in(GROUP, kinds.VIRTUAL_NETWORK, "net")
SUBNET = f"{NETWORK}/subnets/nodes"
FIREWALL = kinds.id_in(GROUP, kinds.SECURITY_GROUP, "wall")
ADDRESS = kinds.id_in(GROUP, kinds.ADDRESS, "ip")
INTERFACE = kinds.id_in(GROUP, kinds.INTERFACE, "nic")
MACHINE = kinds.id_in(GROUP, kinds.MACHINE, "vm")
DISK = kinds.id_in(GROUP, kinds.DISK, "os")
_KEY = (
    Ed25519PrivateKey.generate().public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
)


def rule(name: str, **changes: object) -> Json:
    properties = {
        "priority": 100,
        "direction": "Inbound",
        "access": "Allow",
        "protocol": "Tcp",
        "sourceAddressPrefix": "198.18.0.1/32",
        "sourcePortRange": "*",
        "destinationAddressPrefix": "*",
        "destinationPortRange": "22",
    }
    return {"name": name, "properties": properties | changes}


def bodies() -> dict[str, Json]:
    """One machine and what it needs, in the order of creation."""
    subnets = [{"name": "nodes", "properties": {"addressPrefix": "10.0.1.0/24"}}]
    configuration = {"subnet": {"id": SUBNET}, "publicIPAddress": {"id": ADDRESS}}
    keys = [{"path": "/home/me/.ssh/authorized_keys", "keyData": _KEY.decode()}]
    image = {"publisher": "Canonical", "offer": "ubuntu-24_04-lts", "sku": "server"}
    properties: dict[str, Json] = {
        GROUP: {},
        NETWORK: {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}, "subnets": subnets},
        FIREWALL: {"securityRules": [rule("ssh")]},
        ADDRESS: {"publicIPAllocationMethod": "Static"},
        INTERFACE: {
            "networkSecurityGroup": {"id": FIREWALL},
            "ipConfigurations": [{"name": "first", "properties": configuration}],
        },
        MACHINE: {
            "hardwareProfile": {"vmSize": "Standard_B2s"},
            "storageProfile": {
                "imageReference": image | {"version": "latest"},
                "osDisk": {"name": "os", "createOption": "FromImage"},
            },
            "osProfile": {
                "computerName": "vm",
                "adminUsername": "me",
                "customData": "aGVsbG8=",
                "linuxConfiguration": {
                    "disablePasswordAuthentication": True,
                    "ssh": {"publicKeys": keys},
                },
            },
            "networkProfile": {"networkInterfaces": [{"id": INTERFACE}]},
        },
    }
    whole: dict[str, Json] = {
        id: {"location": "westeurope", "tags": {"a": "b"}, "properties": each}
        for id, each in properties.items()
    }
    whole[ADDRESS]["sku"] = {"name": "Standard"}
    return whole


class Client:
    def __init__(self, azure: Azure) -> None:
        self._account = Account(azure)
        self.order("/seed", what="grown-account")
        secret = azure.environment(ENDPOINT)["AZURE_CLIENT_SECRET"]
        self._token = json.loads(self.log_in(secret).body)["access_token"]

    def log_in(self, secret: str) -> Response:
        form = {
            "client_id": login.CLIENT,
            "client_secret": secret,
            "grant_type": "client_credentials",
            "scope": f"{ENDPOINT}/.default",
        }
        return self._account.call(Request("POST", login.TOKEN_PATH, {}, urlencode(form).encode()))[
            0
        ]

    def send(self, method: str, path: str, body: object = None, **extra: str) -> Response:
        if "api-version" not in path:
            kind = kinds.kind_of(path.split("?")[0]) or kinds.MACHINE
            path += f"{'&' if '?' in path else '?'}api-version={kind.version}"
        headers = {"authorization": f"Bearer {self._token}", "content-type": "application/json"}
        headers |= {name.replace("_", "-"): value for name, value in extra.items()}
        request = Request(method, path.removeprefix(ENDPOINT), headers, json.dumps(body).encode())
        return self._account.call(request)[0]

    def code(self, method: str, path: str, body: object = None, **extra: str) -> str | None:
        """That of the error, if there is one."""
        response = self.send(method, path, body, **extra)
        return json.loads(response.body)["error"]["code"] if response.status >= 400 else None

    def get(self, path: str) -> Any:
        return json.loads(self.send("GET", path).body)

    def build(self, before: str | None = None) -> None:
        for id, body in bodies().items():
            if id == before:
                return
            assert self.code("PUT", id, body) is None

    def order(self, path: str, **order: object) -> Any:
        return self._account.control("POST" if order else "GET", path, order)
