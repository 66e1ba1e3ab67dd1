"""Managed identities, and the roles that they are given."""

import re
import uuid

from standins.azure import kinds
from standins.azure.errors import require
from standins.azure.login import TENANT
from standins.azure.store import Write

_ROLES = {
    "b24988ac-6180-42a0-ab88-20f7382dd24c": "Contributor",
    "4d97b98b-1d4f-4787-a291-c67834d212e7": "Network Contributor",
}


def check_identity(write: Write) -> None:
    fresh = {"principalId": str(uuid.uuid4()), "clientId": str(uuid.uuid4()), "tenantId": TENANT}
    write.properties.update(write.old.properties if write.old else fresh)


def scope_of(assignment: str) -> str:
    return assignment[: assignment.lower().rindex("/providers/")]


def _is_guid(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name))


def check_definition(write: Write) -> None:
    require(_is_guid(write.body["name"]), "InvalidRoleDefinitionId", "The ID must be a GUID.")
    is_assignable = scope_of(write.id) in write.properties.get("assignableScopes", [])
    require(is_assignable, "InvalidRoleDefinitionScope", "Its scope is not listed.")
    for other in write.store.all(kinds.ROLE_DEFINITION):
        is_own = other is write.old or other.properties["roleName"] != write.properties["roleName"]
        require(is_own, "RoleDefinitionWithSameNameExists", "A role has this name.", 409)


def check_assignment(write: Write) -> None:
    store, properties, scope = write.store, write.properties, scope_of(write.id)
    is_guid = _is_guid(write.body["name"])
    require(is_guid, "InvalidRoleAssignmentId", "The role assignment ID must be a GUID.")
    require(store.part(scope), "ResourceNotFound", f"The scope {scope} was not found.", 404)
    folder, _, role = properties["roleDefinitionId"].rpartition("/")
    is_role = folder.endswith("/providers/Microsoft.Authorization/roleDefinitions")
    custom = store.get(kinds.id_in(kinds.group_of(scope), kinds.ROLE_DEFINITION, role))
    exists = is_role and (role in _ROLES or custom)
    require(exists, "RoleDefinitionDoesNotExist", f"No role has id {role}.")
    if custom:
        write.references.add(custom.id)
    # The directory learns of a new identity late. Naming the type skips the look-up.
    principals = [each.properties["principalId"] for each in store.all(kinds.MANAGED_IDENTITY)]
    require(
        properties["principalId"] in principals
        and properties.get("principalType") == "ServicePrincipal",
        "PrincipalNotFound",
        f"Principal {properties['principalId']} does not exist in the directory.",
    )
    properties["scope"] = scope
    grant = [properties[key].lower() for key in ("scope", "principalId", "roleDefinitionId")]
    write.private["grant"] = grant
    require(
        not write.old or write.old.private["grant"] == grant,
        "RoleAssignmentUpdateNotPermitted",
        "Tenant ID, application ID, principal ID, and scope are not allowed to be updated.",
    )
    for other in store.all(kinds.ROLE_ASSIGNMENT):
        is_distinct = other is write.old or other.private["grant"] != grant
        require(is_distinct, "RoleAssignmentExists", "The role assignment already exists.", 409)
