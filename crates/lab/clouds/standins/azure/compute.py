"""Azure's rules for virtual machines and their disks."""

import base64
import binascii
import re
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime

from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from standins.azure import kinds
from standins.azure.errors import Json, Refused, require
from standins.azure.store import Item, Store, Write, dig


@dataclass(frozen=True)
class Size:
    cores: int
    memory_gb: int
    architecture: str = "x64"
    takes_premium_disks: bool = True
    can_be_spot: bool = True
    generations: str = "V1,V2"


SIZES = {
    "Standard_A2_v2": Size(2, 4, takes_premium_disks=False, generations="V1"),
    "Standard_B1s": Size(1, 1, can_be_spot=False),
    "Standard_B2s": Size(2, 4, can_be_spot=False),
    "Standard_B2s_v2": Size(2, 8),
    "Standard_B4s_v2": Size(4, 16),
    "Standard_D2_v5": Size(2, 8, takes_premium_disks=False),
    "Standard_D2s_v5": Size(2, 8),
    "Standard_D4s_v5": Size(4, 16),
    "Standard_F1as_v7": Size(1, 4),
    "Standard_D2ps_v5": Size(2, 8, "Arm64"),
}
IMAGES = {
    f"canonical:ubuntu-{release}-lts:{sku}": architecture
    for release in ("22_04", "24_04", "26_04")
    for sku, architecture in (("server", "x64"), ("server-arm64", "Arm64"))
}
IMAGE_VERSION = "1.0.202612010"
_IMAGE_GB = 30
_REFUSED_USERS = re.compile(
    "administrator|admin[12]?|user[1-5]?|test[1-3]?|1|123|a|actuser|adm|aspnet|backup|console"
    "|david|guest|john|owner|root|server|sql|support|support_388945a0|sys"
)


def zones_of(location: str) -> list[str]:
    return [] if location == "westus" else ["1", "2", "3"]


def skus(location: str, closed: list[str]) -> list[Json]:
    barred = {"type": "Location", "values": [location], "reasonCode": "NotAvailableForSubscription"}
    return [
        {
            "resourceType": "virtualMachines",
            "name": name,
            "family": family(name),
            "locations": [location],
            "locationInfo": [{"location": location, "zones": zones_of(location)}],
            "capabilities": [
                {"name": "vCPUs", "value": str(size.cores)},
                {"name": "MemoryGB", "value": str(size.memory_gb)},
                {"name": "CpuArchitectureType", "value": size.architecture},
                {"name": "HyperVGenerations", "value": size.generations},
                {"name": "PremiumIO", "value": str(size.takes_premium_disks)},
                {"name": "LowPriorityCapable", "value": str(size.can_be_spot)},
            ],
            "restrictions": [barred] * (name in closed),
        }
        for name, size in SIZES.items()
    ]


def family(size: str) -> str:
    return "standard" + re.sub(r"^Standard_(\D+)\d+", r"\1", size).replace("_", "") + "Family"


def usages(store: Store) -> list[Json]:
    """Deallocated machines count too."""
    used = dict.fromkeys(["cores", "lowPriorityCores", *map(family, SIZES)], 0)
    for machine in store.all(kinds.MACHINE):
        regular = ["cores", family(machine.properties["hardwareProfile"]["vmSize"])]
        for name in ["lowPriorityCores"] if _is_spot(machine.properties) else regular:
            used[name] += machine.private["cores"]
    titles = {
        "cores": "Total Regional vCPUs",
        "lowPriorityCores": "Total Regional Low-priority vCPUs",
    }
    return [
        {
            "name": {"value": name, "localizedValue": titles.get(name, f"{name} vCPUs")},
            "currentValue": count,
            "limit": 0 if name in store.limits.no_quota else store.limits.cores,
            "unit": "Count",
        }
        for name, count in used.items()
    ]


def _is_spot(properties: Json) -> bool:
    return properties.get("priority") == "Spot"


def _valid(holds: object, message: str) -> None:
    require(holds, "InvalidParameter", message)


def check_machine(write: Write) -> None:
    properties = write.properties
    for profile in ("hardwareProfile", "storageProfile", "osProfile", "networkProfile"):
        _valid(profile in properties, f"Required parameter '{profile}' is missing (null).")
    size = _check_size(write)
    _check_image(properties["storageProfile"].get("imageReference", {}), size)
    _check_login(write, properties["osProfile"])
    _check_interfaces(write)
    _check_identity(write)
    disk = _check_disks(write, size)
    for fixed in (("storageProfile", "imageReference"), ("osProfile",), ("priority",)):
        write.keeps("properties", *fixed)
    write.keeps("zones")
    properties["vmId"] = write.old.properties["vmId"] if write.old else str(uuid.uuid4())
    write.private.setdefault("power", "starting")
    if not write.store.get(disk["id"]):
        write.on_accept = lambda: write.store.save(Item(kinds.DISK, disk))
    if write.private["power"] == "starting":
        write.on_finish = lambda item: power_on(write.store, item)


def _check_size(write: Write) -> Size:
    properties, store = write.properties, write.store
    name = properties["hardwareProfile"].get("vmSize", "")
    size = size_named(name)
    _valid(size, f"The value {name} provided for the VM size is not valid.")
    assert size
    require(name not in store.limits.closed, "SkuNotAvailable", f"{name} is not available.", 409)
    if _is_spot(properties):
        message = f"The requested VM size {name} is not available as an Azure Spot size."
        require(size.can_be_spot, "SkuNotAvailable", message, 409)
    else:
        is_regular = "evictionPolicy" not in properties and "billingProfile" not in properties
        _valid(is_regular, "Eviction policy and price can be set only on Spot machines.")
        message = f"It results in exceeding approved {family(name)} Cores quota."
        require(family(name) not in store.limits.no_quota, "OperationNotAllowed", message, 409)
    _valid(len(write.body.get("zones", [])) <= 1, "A virtual machine is in one zone at most.")
    used = sum(
        each.private["cores"]
        for each in store.all(kinds.MACHINE)
        if each is not write.old and _is_spot(each.properties) == _is_spot(properties)
    )
    require(
        used + size.cores <= store.limits.cores,
        "OperationNotAllowed",
        "Operation could not be completed as it results in exceeding approved Total Regional "
        f"Cores quota. Location: {write.body['location']}, Current Limit: {store.limits.cores}, "
        f"Current Usage: {used}, Additional Required: {size.cores}.",
        409,
    )
    write.private["cores"] = size.cores
    return size


def size_named(name: str) -> Size | None:
    return next((size for known, size in SIZES.items() if known.lower() == name.lower()), None)


def _check_image(image: Json, size: Size) -> None:
    name = ":".join(image.get(part, "") for part in ("publisher", "offer", "sku")).lower()
    is_known = name in IMAGES and image.get("version") in ("latest", IMAGE_VERSION)
    message = f"The platform image '{name}:{image.get('version')}' is not available."
    require(is_known, "PlatformImageNotFound", message, 404)
    message = f"The VM size supports only {size.architecture} images, and this is {IMAGES[name]}."
    require(IMAGES[name] == size.architecture, "BadRequest", message)
    message = "The selected VM size cannot boot Hypervisor Generation '2'."
    require("V2" in size.generations, "BadRequest", message)
    image["exactVersion"] = IMAGE_VERSION


def _check_login(write: Write, profile: Json) -> None:
    user = profile.get("adminUsername", "")
    is_allowed = 1 <= len(user) <= 64 and not _REFUSED_USERS.fullmatch(user)
    _valid(is_allowed, "The Admin Username specified is not allowed.")
    is_host_name = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,63}", profile.get("computerName", ""))
    _valid(is_host_name, "Linux host name cannot exceed 64 characters or hold special characters.")
    linux = profile.get("linuxConfiguration", {})
    keys = linux.get("ssh", {}).get("publicKeys", [])
    if linux.get("disablePasswordAuthentication"):
        _valid(keys, "Authentication using either SSH or by user name and password is required.")
    else:
        _valid("adminPassword" in profile, "Required parameter 'adminPassword' is missing (null).")
    for key in keys:
        path = f"/home/{user}/.ssh/authorized_keys"
        _valid(key.get("path") == path, f"Destination path for SSH public keys must be {path}.")
        _valid(_is_strong(key.get("keyData", "")), "The value of publicKeys.keyData is invalid.")
    # Azure never shows custom data again.
    if "customData" in profile:
        try:
            data = base64.b64decode(profile.pop("customData"), validate=True)
        except binascii.Error:
            raise Refused("InvalidParameter", "Custom data must be in Base64 encoding.") from None
        _valid(len(data) <= 65535, "Custom data has a maximum length of 65535 bytes.")
        is_same = write.private.setdefault("customData", data.decode()) == data.decode()
        message = "Changing property 'osProfile.customData' is not allowed."
        require(is_same, "PropertyChangeNotAllowed", message, 409)


def _is_strong(line: str) -> bool:
    try:
        key = load_ssh_public_key(line.encode())
    except ValueError:
        return False
    is_long_rsa = isinstance(key, rsa.RSAPublicKey) and key.key_size >= 2048
    return is_long_rsa or isinstance(key, ed25519.Ed25519PublicKey)


def _check_interfaces(write: Write) -> None:
    references = write.properties["networkProfile"].get("networkInterfaces", [])
    _valid(references, "A virtual machine must have at least one network interface.")
    for reference in references:
        interface = write.link(reference, kinds.INTERFACE.type)
        for user in write.store.users(reference["id"], kinds.MACHINE):
            require(user is write.old, "NicInUse", f"{reference['id']} is used by {user.id}.")
        for configuration in interface["properties"]["ipConfigurations"]:
            id = dig(configuration, "properties", "publicIPAddress", "id")
            theirs = write.store[str(id)].body.get("zones", []) if id else []
            ours = write.body.get("zones", [])
            require(
                not (ours and theirs) or ours[0] in theirs,
                "ComputeResourceZoneConstraintDoesNotMatchPublicIPAddressZoneConstraint",
                f"The machine is in zone {ours}, and its public address in {theirs}.",
            )


def _check_identity(write: Write) -> None:
    identity = write.body.get("identity", {"type": "None"})
    assigned = identity.get("userAssignedIdentities", {})
    is_wanted = "UserAssigned" in identity.get("type", "")
    _valid(is_wanted == bool(assigned), "The identity's type and its identity ids disagree.")
    for id in assigned:
        found = write.link({"id": id}, kinds.MANAGED_IDENTITY.type, "assign")["properties"]
        assigned[id] = {key: found[key] for key in ("principalId", "clientId")}
    if identity.get("type") == "None":
        write.body.pop("identity", None)


def _check_disks(write: Write, size: Size) -> Json:
    """Returns the OS disk that a new machine gets. It has none of the machine's tags."""
    storage = write.properties["storageProfile"]
    wanted = storage.setdefault("osDisk", {"createOption": "FromImage"})
    _valid(wanted["createOption"] == "FromImage", "An image needs createOption FromImage.")
    gigabytes = wanted.setdefault("diskSizeGB", _IMAGE_GB)
    message = f"The disk size {gigabytes} GB must be from the image's {_IMAGE_GB} GB to 4095 GB."
    require(_IMAGE_GB <= gigabytes <= 4095, "OperationNotAllowed", message, 409)
    managed = wanted.setdefault("managedDisk", {})
    sku = managed.setdefault("storageAccountType", "Standard_LRS")
    _valid(sku not in ("UltraSSD_LRS", "PremiumV2_LRS"), f"{sku} is only for data disks.")
    require(
        size.takes_premium_disks or not sku.startswith("Premium"),
        "VMSizeDoesntSupportPremiumStorage",
        f"Storage account type {sku} is not supported for this VM size.",
        409,
    )
    name = wanted.setdefault("name", f"{write.body['name']}_OsDisk_1_{uuid.uuid4().hex}")
    managed["id"] = kinds.id_in(kinds.group_of(write.id), kinds.DISK, name)
    require(
        write.old or not write.store.get(managed["id"]),
        "ConflictingUserInput",
        f"Disk {name} already exists in the resource group. Only CreateOption.Attach is supported.",
        409,
    )
    write.references |= {disk["managedDisk"]["id"] for disk in disks_of(write.body)}
    return {
        "id": managed["id"],
        "name": name,
        "type": kinds.DISK.type,
        "location": write.body["location"],
        "sku": {"name": sku},
        "properties": {
            "osType": "Linux",
            "creationData": {"createOption": "FromImage"},
            "diskSizeGB": gigabytes,
            "encryption": {"type": "EncryptionAtRestWithPlatformKey"},
        },
    }


def disks_of(machine: Json) -> list[Json]:
    storage = machine["properties"]["storageProfile"]
    return [storage["osDisk"], *storage.get("dataDisks", [])]


def power_on(store: Store, machine: Item) -> None:
    """A lack of capacity shows only when the operation ends, and leaves the machine behind."""
    if machine.properties["hardwareProfile"]["vmSize"] in store.limits.sold_out:
        machine.private["power"] = "deallocated"
        code = "ZonalAllocationFailed" if machine.body.get("zones") else "AllocationFailed"
        raise Refused(code, "We do not have sufficient capacity for the requested VM size.")
    machine.private.update(power="running", started=datetime.now(UTC).isoformat())


def instance_view(machine: Item) -> Json:
    state = machine.state.lower()
    if machine.operation and machine.operation.error:
        state += "/" + machine.operation.error["code"]
    provisioning = {"code": f"ProvisioningState/{state}"}
    if "started" in machine.private:
        provisioning["time"] = machine.private["started"]
    return {"statuses": [provisioning, {"code": f"PowerState/{machine.private['power']}"}]}


def check_disk_removal(store: Store, disk: Item) -> None:
    for user in store.users(disk.id):
        user.is_busy()
        message = f"Disk {disk.body['name']} is attached to VM {user.id}."
        raise Refused("OperationNotAllowed", message, 409)


def remove_machine(store: Store, machine: Item) -> None:
    """Disks and interfaces outlive the machine, unless it says otherwise."""
    store.remove(machine)
    for disk in disks_of(machine.body):
        if disk.get("deleteOption") == "Delete":
            store.remove(store[disk["managedDisk"]["id"]])
    for reference in machine.properties["networkProfile"]["networkInterfaces"]:
        interface = store[reference["id"]]
        if dig(reference, "properties", "deleteOption") == "Delete":
            store.remove(interface)
        else:
            interface.private["reserved"] = store.conditions.slowness
