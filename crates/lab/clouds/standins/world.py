"""An account's machines and networks in words that suit every cloud, for the node harness."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network
from typing import Literal

# Set aside for tests by RFC 2544, so an address from here is nobody's machine.
PUBLIC_RANGE = IPv4Network("198.18.0.0/15")
# The harness makes this the address that the user's connections come from.
USER_ADDRESS = PUBLIC_RANGE[1]


def public_address(number: int) -> str:
    """The account's `number`th public address, counted from 0."""
    return str(PUBLIC_RANGE[256 + number])


@dataclass(frozen=True)
class Rule:
    """The first rule that matches an inbound connection decides. With none, it is dropped."""

    allow: bool
    protocol: Literal["tcp", "udp", "icmp", "any"]
    # Ranges. Groups and service tags are already resolved.
    sources: list[str]
    # First and last. None is every port.
    ports: tuple[int, int] | None = None


@dataclass(frozen=True)
class Machine:
    # Differs from that of any earlier machine, of the same name too.
    id: str
    # The host name that the cloud gives, which user data may replace.
    name: str
    running: bool
    private_address: str
    public_address: str | None
    # The subnet's range, and that of the whole network.
    subnet: str
    network: str
    # The login user and public keys that the cloud hands to cloud-init.
    user: str
    keys: list[str]
    # Decoded.
    user_data: str
    # Whether packets from outside reach the public address, and answers get back.
    gateway_route: bool
    rules: list[Rule]
    # What the outside sees of a machine with no public address. None if it has no way out.
    outbound_address: str | None = None


@dataclass(frozen=True)
class Listener:
    port: int
    target_port: int
    # Private addresses.
    targets: list[str]


@dataclass(frozen=True)
class Balancer:
    """Passes TCP connections to the targets whose port answers."""

    id: str
    # Public, or within the network.
    address: str
    listeners: list[Listener]
    gateway_route: bool
    # Its own firewall. None if only the targets' rules apply.
    rules: list[Rule] | None = None
    dns_name: str | None = None
    # Where targets see connections come from. None if they see the client.
    source_address: str | None = None


@dataclass(frozen=True)
class World:
    machines: list[Machine] = field(default_factory=list)
    balancers: list[Balancer] = field(default_factory=list)
