"""Which calls go wrong, and how."""

import time
from dataclasses import dataclass
from typing import Literal, get_args

from standins.backend import Bucket, Call, Refusal

# fail: a 500 without effect. lose: takes effect, then the connection drops.
# hang: takes effect, and never answers. refuse: the refusal that `code` names.
Kind = Literal["fail", "lose", "hang", "refuse"]


@dataclass
class Fault:
    kind: Kind
    # Only calls of this action count.
    action: str | None = None
    # The first call to be hit, counted from 1.
    at: int = 1
    times: int = 1
    code: Refusal = "internal"

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind) or self.code not in get_args(Refusal):
            raise ValueError(f"no such kind or code: {self}")

    def hits(self, call: Call) -> bool:
        """Counts the call."""
        if self.action not in (None, call.action):
            return False
        self.at -= 1
        return -self.times < self.at <= 0


class RateLimits:
    def __init__(self) -> None:
        self._levels: dict[str, tuple[float, float]] = {}

    def admits(self, call: Call) -> bool:
        """Takes a token from each of the call's buckets, or from none."""
        now = time.monotonic()
        levels = {bucket.name: self._level(bucket, now) for bucket in call.buckets}
        if any(level < 1 for level in levels.values()):
            return False
        self._levels.update({name: (level - 1, now) for name, level in levels.items()})
        return True

    def _level(self, bucket: Bucket, now: float) -> float:
        level, then = self._levels.get(bucket.name, (bucket.size, now))
        return min(bucket.size, level + (now - then) * bucket.per_second)
