"""The resource types that the stand-in serves, and how ids name them."""

from dataclasses import dataclass

from standins.azure.published import AUTHORIZATION, COMPUTE, IDENTITY, NETWORK, RESOURCES, Package

SUBSCRIPTION = "5a1b0000-0000-4000-8000-00000000c0de"
ROOT = f"/subscriptions/{SUBSCRIPTION}"
LOCATIONS = ("swedencentral", "eastus", "westus", "westeurope")
RESOURCES_VERSION = "2025-04-01"
NETWORK_VERSION = "2026-05-01"
COMPUTE_VERSION = "2026-04-01"


@dataclass(frozen=True)
class Kind:
    type: str
    version: str
    package: Package
    model: str
    # Whether a write goes on after its answer.
    is_slow: bool = True

    @property
    def provider(self) -> str:
        return self.type.partition("/")[0]


def _network(plural: str, model: str) -> Kind:
    return Kind(f"Microsoft.Network/{plural}", NETWORK_VERSION, NETWORK, model)


GROUP = Kind(
    "Microsoft.Resources/resourceGroups", RESOURCES_VERSION, RESOURCES, "ResourceGroup", False
)
VIRTUAL_NETWORK = _network("virtualNetworks", "VirtualNetwork")
SUBNET = _network("virtualNetworks/subnets", "Subnet")
SECURITY_GROUP = _network("networkSecurityGroups", "NetworkSecurityGroup")
SECURITY_RULE = _network("networkSecurityGroups/securityRules", "SecurityRule")
APPLICATION_GROUP = _network("applicationSecurityGroups", "ApplicationSecurityGroup")
ADDRESS = _network("publicIPAddresses", "PublicIPAddress")
NAT_GATEWAY = _network("natGateways", "NatGateway")
INTERFACE = _network("networkInterfaces", "NetworkInterface")
BALANCER = _network("loadBalancers", "LoadBalancer")
ROUTE_TABLE = _network("routeTables", "RouteTable")
MACHINE = Kind("Microsoft.Compute/virtualMachines", COMPUTE_VERSION, COMPUTE, "VirtualMachine")
DISK = Kind("Microsoft.Compute/disks", "2026-03-02", COMPUTE, "Disk")
MANAGED_IDENTITY = Kind(
    "Microsoft.ManagedIdentity/userAssignedIdentities", "2024-11-30", IDENTITY, "Identity", False
)
ROLE_ASSIGNMENT = Kind(
    "Microsoft.Authorization/roleAssignments",
    "2022-04-01",
    AUTHORIZATION,
    "RoleAssignmentCreateParameters",
    False,
)
ROLE_DEFINITION = Kind(
    "Microsoft.Authorization/roleDefinitions", "2022-04-01", AUTHORIZATION, "RoleDefinition", False
)

BY_TYPE = {kind.type.lower(): kind for kind in list(globals().values()) if isinstance(kind, Kind)}
# Children live in a list of their parent's properties.
CHILDREN = (SUBNET, SECURITY_RULE)


def type_of(path: str) -> str:
    """The resource type of an id, or of a collection's path."""
    _, marker, rest = path.lower().rpartition("/providers/")
    if not marker:
        return GROUP.type.lower()
    provider, *parts = path[len(path) - len(rest) :].split("/")
    return "/".join([provider, *parts[::2]])


def kind_of(path: str) -> Kind | None:
    return BY_TYPE.get(type_of(path).lower())


def name_of(id: str) -> str:
    return id.rpartition("/")[2]


def group_of(id: str) -> str:
    return "/".join(id.split("/")[:5])


def top_of(id: str) -> str:
    """The resource that a subnet, a rule or a pool is part of."""
    return "/".join(id.split("/")[:9])


def id_in(group: str, kind: Kind, name: str) -> str:
    return f"{group}/providers/{kind.type}/{name}"
