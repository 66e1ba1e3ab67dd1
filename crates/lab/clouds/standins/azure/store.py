"""What the subscription holds, who refers to what, and the operations under way."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from standins.azure import kinds
from standins.azure.errors import Json, Refused, require
from standins.azure.kinds import Kind
from standins.backend import Conditions


@dataclass
class Operation:
    """Ends once it has been looked at often enough, so that tests need no clock."""

    looks_left: int
    finish: Callable[[], None]
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: str = "InProgress"
    error: Json | None = None

    def look(self) -> None:
        self.looks_left -= 1
        if self.looks_left < 0 and self.status == "InProgress":
            self.status = "Succeeded"
            try:
                self.finish()
            except Refused as refusal:
                self.status, self.error = "Failed", refusal.error


@dataclass
class Item:
    kind: Kind
    body: Json
    unlisted_reads: int = 0
    state: str = "Succeeded"
    operation: Operation | None = None
    etag: str = ""
    # Ids in lower case.
    references: set[str] = field(default_factory=set)
    # What Azure knows and never shows.
    private: Json = field(default_factory=dict)

    @property
    def id(self) -> str:
        return str(self.body["id"])

    @property
    def properties(self) -> Json:
        return self.body.setdefault("properties", {})  # type: ignore[no-any-return]

    def is_busy(self) -> bool:
        if self.operation:
            self.operation.look()
        return self.operation is not None and self.operation.status == "InProgress"


@dataclass
class Limits:
    """With no value, those of a subscription that has been in use for years."""

    cores: int = 4000
    addresses: int = 1000
    offer: str = "PayAsYouGo_2014-09-01"
    # The families whose own quota is zero.
    no_quota: list[str] = field(default_factory=list)
    # Sizes of which the location has none left.
    sold_out: list[str] = field(default_factory=list)
    # Locations that take only resource groups, and sizes that the subscription may not have.
    closed: list[str] = field(default_factory=list)
    # By namespace, how often it is yet seen as Registering. None until that is asked for.
    unregistered: dict[str, int | None] = field(default_factory=dict)
    # Whether a write needs a login with a second factor.
    second_factor: bool = False


def free_trial() -> Limits:
    providers = ("Microsoft.Compute", "Microsoft.ManagedIdentity", "Microsoft.Network")
    return Limits(
        cores=4,
        addresses=3,
        offer="FreeTrial_2014-09-01",
        closed=["westeurope", "Standard_B1s", "Standard_B2s"],
        unregistered=dict.fromkeys(providers),
    )


class Store:
    def __init__(self) -> None:
        self.conditions = Conditions()
        self.limits = free_trial()
        self.operations: dict[str, Operation] = {}
        self.addresses_given = 0
        # By subnet, then address: whose it is.
        self.leases: dict[str, dict[str, str]] = defaultdict(dict)
        self._items: dict[str, Item] = {}
        self._users: dict[str, set[str]] = defaultdict(set)

    def get(self, id: str) -> Item | None:
        return self._items.get(id.lower())

    def __getitem__(self, id: str) -> Item:
        return self._items[id.lower()]

    def all(self, kind: Kind | None = None, within: str = kinds.ROOT) -> list[Item]:
        prefix = within.lower() + "/"
        return [
            item
            for id, item in self._items.items()
            if (kind is None or item.kind is kind) and id.startswith(prefix)
        ]

    def save(self, item: Item, references: set[str] | None = None) -> None:
        key = item.id.lower()
        if references is not None:
            for id in item.references:
                self._users[id].discard(key)
            item.references = {id.lower() for id in references}
            for id in item.references:
                self._users[id].add(key)
        item.etag = f'W/"{uuid.uuid4()}"'
        self._items[key] = item

    def remove(self, item: Item) -> None:
        self.save(item, set())
        self.release(item.id)
        del self._items[item.id.lower()]

    def release(self, owner: str) -> None:
        for leases in self.leases.values():
            for address in [a for a, holder in leases.items() if holder == owner.lower()]:
                del leases[address]

    def users(self, id: str, kind: Kind | None = None) -> list[Item]:
        users = (self._items[user] for user in sorted(self._users.get(id.lower(), ())))
        return [user for user in users if kind in (None, user.kind)]

    def part(self, id: str) -> Json | None:
        """A resource's body, or that of a subnet, a rule or a pool."""
        top = self.get(kinds.top_of(id))
        if top is None or len(id) == len(top.id):
            return top.body if top else None
        return next((part for part in parts_of(top.body) if part["id"].lower() == id.lower()), None)

    def begin(self, item: Item, state: str, finish: Callable[[], None]) -> Operation:
        def end() -> None:
            item.state = "Failed"
            finish()
            item.state = "Succeeded"

        item.state = state
        item.operation = Operation(self.conditions.slowness, end)
        self.operations[item.operation.id] = item.operation
        return item.operation


def parts_of(body: Json) -> Iterator[Json]:
    """The named children within a resource's properties."""
    for value in body.get("properties", {}).values():
        if isinstance(value, list):
            yield from (part for part in value if isinstance(part, dict) and "name" in part)


class Write:
    """One PUT while it is being judged. It changes nothing until every check has passed."""

    def __init__(self, store: Store, body: Json, old: Item | None) -> None:
        self.store = store
        self.body = body
        self.properties: Json = body.setdefault("properties", {})
        self.id: str = body["id"]
        self.old = old
        self.private: Json = dict(old.private) if old else {}
        self.references: set[str] = set()
        # The right that the caller needs on each linked resource.
        self.joins: list[tuple[str, str]] = []
        self.leases: list[tuple[str, str]] = []
        # Runs when the write is accepted, and when its operation ends.
        self.on_accept: Callable[[], None] = lambda: None
        self.on_finish: Callable[[Item], None] = lambda _: None

    def link(self, reference: Json, type: str, right: str = "join") -> Json:
        """Refers to a resource, which must exist, be ready and be in the same location."""
        id = reference.get("id", "")
        is_of_type = kinds.type_of(id).lower() == type.lower()
        require(is_of_type, "LinkedInvalidPropertyId", f"'{id}' is not the id of a {type}.")
        top = self.store.get(kinds.top_of(id))
        is_busy = top is not None and top.is_busy()
        part = self.store.part(id)
        if top is None or part is None or top.body["location"] != self.body["location"]:
            raise Refused(
                "InvalidResourceReference",
                f"Resource {id} referenced by resource {self.id} was not found. Please make sure "
                "that the referenced resource exists, and that both are in the same region.",
            )
        require(
            not is_busy and top.state == "Succeeded",
            "ReferencedResourceNotProvisioned",
            f"Resource {id} used by resource {self.id} is in {top.state} state.",
        )
        self.references |= {id, top.id}
        self.joins.append((f"{type}/{right}/action", id))
        return part

    def keeps(self, *path: str) -> None:
        """Refuses a change to what is fixed at creation."""
        if self.old:
            was, now = dig(self.old.body, *path), dig(self.body, *path)
            message = f"Changing property '{'.'.join(path)}' is not allowed."
            require(was == now, "PropertyChangeNotAllowed", message, 409)


def dig(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
