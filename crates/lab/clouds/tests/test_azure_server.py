"""The Azure stand-in refuses what Azure refuses, and answers in Azure's published shapes."""

import json
from pathlib import Path
from typing import Any

import pytest
from azure_client import (
    ADDRESS,
    DISK,
    FIREWALL,
    GROUP,
    INTERFACE,
    MACHINE,
    NETWORK,
    SUBNET,
    Client,
    bodies,
    rule,
)

from standins.azure import firewall, kinds
from standins.azure.answers import Misshapen
from standins.azure.backend import Azure
from standins.world import Rule

RULE = "properties.securityRules.0.properties"
CONFIGURATION = "properties.ipConfigurations.0.properties"
PREFIX = "properties.subnets.0.properties.addressPrefix"
ABSENT = object()


@pytest.fixture
def azure() -> Client:
    return Client(Azure(Path()))


def changed(id: str, changes: dict[str, object]) -> dict[str, Any]:
    body = bodies()[id]
    for path, value in changes.items():
        *parents, last = path.split(".")
        place: Any = body
        for key in parents:
            place = place[int(key) if key.isdigit() else key]
        if value is ABSENT:
            del place[last]
        else:
            place[last] = value
    return body


def static(address: str) -> dict[str, object]:
    return {
        f"{CONFIGURATION}.privateIPAllocationMethod": "Static",
        f"{CONFIGURATION}.privateIPAddress": address,
    }


@pytest.mark.parametrize(
    ("id", "changes", "code"),
    [
        (GROUP, {"colour": "red"}, "InvalidRequestContent"),
        (GROUP, {"location": ABSENT}, "InvalidRequestContent"),
        (GROUP, {"location": "atlantis"}, "LocationNotAvailableForResourceType"),
        (GROUP, {"tags": {"a/b": ""}}, "InvalidTagNameCharacters"),
        (GROUP, {"tags": {"a": "x" * 257}}, "InvalidTagValueLength"),
        (NETWORK, {PREFIX: "10.1.0.0/24"}, "NetcfgSubnetRangeOutsideVnet"),
        (NETWORK, {PREFIX: "10.0.0.0/30"}, "NetcfgInvalidSubnet"),
        (FIREWALL, {f"{RULE}.sourcePort": "*"}, "InvalidRequestContent"),
        (FIREWALL, {f"{RULE}.priority": "100"}, "InvalidRequestContent"),
        (FIREWALL, {f"{RULE}.protocol": "Sctp"}, "InvalidRequestContent"),
        (FIREWALL, {f"{RULE}.access": ABSENT}, "InvalidRequestContent"),
        (FIREWALL, {f"{RULE}.priority": 99}, "SecurityRuleInvalidPriority"),
        (FIREWALL, {f"{RULE}.destinationPortRanges": ["1"]}, "SecurityRuleParametersMissing"),
        (FIREWALL, {f"{RULE}.destinationPortRange": "9-8"}, "SecurityRuleInvalidPortRange"),
        (FIREWALL, {"properties.securityRules": [rule("a"), rule("b")]}, "SecurityRuleConflict"),
        (ADDRESS, {"sku.name": "Basic"}, "IPv4BasicSkuPublicIpCountLimitReached"),
        (INTERFACE, static("10.0.1.3"), "PrivateIPAddressInReservedRange"),
        (INTERFACE, static("10.0.1.255"), "PrivateIPAddressInReservedRange"),
        (INTERFACE, {"location": "eastus"}, "InvalidResourceReference"),
        (INTERFACE, {f"{CONFIGURATION}.subnet.id": SUBNET + "2"}, "InvalidResourceReference"),
        (MACHINE, {"properties.osProfile.adminUsername": "admin"}, "InvalidParameter"),
        (MACHINE, {"properties.osProfile.customData": "not base64"}, "InvalidParameter"),
        (MACHINE, {"properties.hardwareProfile.vmSize": "Standard_D2ps_v5"}, "BadRequest"),
        (MACHINE, {"properties.storageProfile.imageReference.sku": "x"}, "PlatformImageNotFound"),
        (MACHINE, {"properties.storageProfile.osDisk.diskSizeGB": 20}, "OperationNotAllowed"),
        (MACHINE, {"zones": ["4"]}, "InvalidAvailabilityZone"),
    ],
)
def test_a_bad_body_is_refused_and_changes_nothing(
    azure: Client, id: str, changes: dict[str, object], code: str
) -> None:
    azure.build(before=id)
    before = azure.order("/resources")
    assert azure.code("PUT", id, changed(id, changes)) == code
    assert azure.order("/resources") == before


def test_an_answer_of_another_type_is_a_bug(azure: Client) -> None:
    azure.build()
    for id in [*bodies(), SUBNET, DISK]:
        body = azure.get(f"{id}?$expand=instanceView")
        assert body["properties"]["provisioningState"] == "Succeeded"
    azure.order(
        "/seed",
        what="resource",
        id=DISK.removeprefix(kinds.ROOT),
        body={"colour": "red", "location": "westeurope"},
    )
    with pytest.raises(Misshapen, match="has no member 'colour'"):
        azure.get(DISK)


def test_the_version_the_token_and_the_role_are_checked(azure: Client) -> None:
    azure.build(before=INTERFACE)
    assert azure.code("GET", f"{NETWORK}?api-version=2020-01-01") == "InvalidApiVersionParameter"
    assert azure.code("GET", NETWORK, authorization="Bearer x") == "InvalidAuthenticationToken"
    assert azure.log_in("wrong").status == 401
    assert azure.code("POST", f"{MACHINE}/powerOff") == "AuthorizationFailed"
    azure.order("/seed", what="roles", actions=["*/write"])
    assert azure.code("PUT", INTERFACE, bodies()[INTERFACE]) == "LinkedAuthorizationFailed"
    assert azure.code("GET", NETWORK) == "AuthorizationFailed"
    azure.order("/seed", what="expired-tokens")
    assert azure.code("GET", NETWORK) == "ExpiredAuthenticationToken"


def test_what_is_in_use_stays_and_a_disk_outlives_its_machine(azure: Client) -> None:
    azure.build()
    for id in (NETWORK, FIREWALL, ADDRESS, INTERFACE, DISK):
        assert azure.code("DELETE", id), id
    emptied = changed(NETWORK, {"properties.subnets": ABSENT})
    assert azure.code("PUT", NETWORK, emptied) == "InUseSubnetCannotBeDeleted"
    for id in reversed(list(bodies())[1:]):
        assert azure.code("DELETE", id) is None
    left = {each["id"]: each["tags"] for each in azure.order("/resources")}
    assert left == {GROUP: {"a": "b"}, DISK: {}}
    assert azure.send("DELETE", GROUP).status == 202
    assert azure.order("/resources") == []


def test_a_put_replaces_unless_its_precondition_fails(azure: Client) -> None:
    azure.build()
    etag, bare = azure.get(FIREWALL)["etag"], {"location": "westeurope"}
    assert azure.code("PUT", FIREWALL, bare, if_match=etag) is None
    assert azure.code("PUT", FIREWALL, bare, if_match=etag) == "PreconditionFailed"
    replaced = azure.get(FIREWALL)
    assert "tags" not in replaced and replaced["properties"]["securityRules"] == []
    assert azure.code("PUT", MACHINE, bodies()[MACHINE], if_none_match="*") == "PreconditionFailed"


def test_a_long_operation_holds_back_what_depends_on_it(azure: Client) -> None:
    azure.build(before=ADDRESS)
    azure.order("/conditions", slowness=9)
    operation = azure.send("PUT", ADDRESS, bodies()[ADDRESS]).headers["Azure-AsyncOperation"]
    assert azure.code("PUT", INTERFACE, bodies()[INTERFACE]) == "ReferencedResourceNotProvisioned"
    assert azure.code("DELETE", ADDRESS) == "AnotherOperationInProgress"
    states = [azure.get(operation)["status"] for _ in range(9)]
    assert (states[0], states[-1]) == ("InProgress", "Succeeded")
    assert azure.code("PUT", INTERFACE, bodies()[INTERFACE]) is None


def test_a_quota_refuses_at_once_and_no_capacity_leaves_a_failed_machine(azure: Client) -> None:
    azure.build(before=MACHINE)
    azure.order("/seed", what="limits", limits={"cores": 1})
    assert azure.code("PUT", MACHINE, bodies()[MACHINE]) == "OperationNotAllowed"
    azure.order("/seed", what="limits", limits={"sold_out": ["Standard_B2s"]})
    operation = azure.send("PUT", MACHINE, bodies()[MACHINE]).headers["Azure-AsyncOperation"]
    assert azure.get(operation)["error"]["code"] == "AllocationFailed"
    assert azure.get(MACHINE)["properties"]["provisioningState"] == "Failed"


def test_lists_come_in_pages_and_lag(azure: Client) -> None:
    azure.order("/conditions", pageSize=2, staleReads=1)
    azure.build(before=MACHINE)

    def pages() -> list[int]:
        sizes, link = [], f"{GROUP}/resources?api-version={kinds.RESOURCES_VERSION}"
        while link:
            page = azure.get(link)
            sizes.append(len(page["value"]))
            link = page.get("nextLink")
        return sizes

    assert (pages(), pages()) == ([0, 0], [2, 2])


def test_writes_beyond_the_bucket_are_throttled(azure: Client) -> None:
    azure.order("/conditions", rateLimits=True)
    answers = (azure.send("PUT", GROUP, bodies()[GROUP]) for _ in range(5000))
    count, refusal = next((n, each) for n, each in enumerate(answers) if each.status == 429)
    assert count >= 200 and refusal.headers["Retry-After"] == "1"


def test_both_security_groups_must_admit_a_connection(azure: Client) -> None:
    azure.build()

    def admits(source: str, port: int) -> bool:
        (machine,) = azure.order("/world")["machines"]
        assert (machine["user_data"], machine["outbound_address"]) == ("hello", None)
        return firewall.admits([Rule(**each) for each in machine["rules"]], source, port)

    assert admits("198.18.0.1", 22) and admits("10.0.9.9", 80)
    assert not admits("198.18.0.1", 80) and not admits("198.18.0.2", 22)
    outer = {"securityRules": [rule("web", destinationPortRange="80")]}
    azure.send("PUT", FIREWALL + "2", {"location": "westeurope", "properties": outer})
    subnet = {"addressPrefix": "10.0.1.0/24", "networkSecurityGroup": {"id": FIREWALL + "2"}}
    assert azure.code("PUT", SUBNET, {"properties": subnet}) is None
    assert admits("10.0.9.9", 80) and not admits("198.18.0.1", 22) and not admits("198.18.0.1", 80)


def test_a_new_identity_gets_a_role_only_when_its_type_is_named(azure: Client) -> None:
    azure.build(before=NETWORK)
    id = kinds.id_in(GROUP, kinds.MANAGED_IDENTITY, "who")
    made = json.loads(azure.send("PUT", id, {"location": "westeurope"}).body)
    roles = f"{kinds.ROOT}/providers/Microsoft.Authorization/roleDefinitions"
    grant = {
        "principalId": made["properties"]["principalId"],
        "roleDefinitionId": f"{roles}/b24988ac-6180-42a0-ab88-20f7382dd24c",
    }
    assignment = kinds.id_in(GROUP, kinds.ROLE_ASSIGNMENT, kinds.SUBSCRIPTION)
    assert azure.code("PUT", assignment, {"properties": {}}) == "InvalidRequestContent"
    assert azure.code("PUT", assignment, {"properties": grant}) == "PrincipalNotFound"
    grant["principalType"] = "ServicePrincipal"
    assert azure.code("PUT", assignment, {"properties": grant}) is None
