"""Pairs the parts of a frame by stamp, and hands out only the newest whole one."""

from typing import Generic, TypeVar

from zoo_ar.values import EYE_GAP, Array, Flow, Frame

Tag = TypeVar("Tag")

KEPT = 8
FLOW_PATIENCE = 6
"""Images in a row without flow after which they no longer wait for it."""


class Inbox(Generic[Tag]):
    """Fill the dictionaries by stamp. A left image comes with a tag, such as its header."""

    def __init__(self) -> None:
        self.left: dict[float, tuple[Tag, Array]] = {}
        self.right: dict[float, Array] = {}
        self.fields: dict[float, Array] = {}
        self.motions: dict[float, Array] = {}
        self.dropped = 0
        self._unpaired = 0
        self._taken = float("-inf")

    def take(self) -> tuple[Tag, Frame, Flow | None] | None:
        """The newest frame that is ready. Older ones are dropped."""
        for part in (self.left, self.right, self.fields, self.motions):
            for stamp in list(part)[:-KEPT]:
                del part[stamp]
                self.dropped += part is self.left
        for stamp in [stamp for stamp in self.left if 0 <= self._taken - stamp < 1]:
            del self.left[stamp]  # Out of order. A jump further back is a new start.
        if not self.left:
            return None
        arrivals = list(self.left)
        whole = [stamp for stamp in arrivals if stamp in self.fields and stamp in self.motions]
        if self._taken in self.fields:
            self._unpaired = 0  # Flow is back.
        if not whole and self._unpaired + len(arrivals) <= FLOW_PATIENCE:
            return None
        self._unpaired = 0 if whole else self._unpaired + len(arrivals)
        stamp = self._taken = (whole or arrivals)[-1]
        self.dropped += arrivals.index(stamp)
        tag, image = self.left[stamp]
        self.left = {later: self.left[later] for later in arrivals[arrivals.index(stamp) + 1 :]}
        flow = Flow(self.fields[stamp], self.motions[stamp]) if whole else None
        other = min(self.right, key=lambda right: abs(right - stamp), default=None)
        if other is None or abs(other - stamp) > EYE_GAP:
            return tag, Frame(stamp, image), flow
        return tag, Frame(stamp, image, self.right[other], other - stamp), flow
