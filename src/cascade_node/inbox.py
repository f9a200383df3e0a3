"""Pairs the parts of a frame by stamp, and hands out only the newest whole one."""

from typing import Generic, TypeVar

from zoo_ar.values import EYE_GAP, Array, Flow, Frame

Tag = TypeVar("Tag")

KEPT = 40
"""Frames that are held for a slow partner, such as another detector."""
FLOW_PATIENCE = 6
"""Frames in a row without flow after which they no longer wait for it."""
PROPOSAL_PATIENCE = 2.0
"""Seconds without proposals after which our own detector takes over again."""


class Inbox(Generic[Tag]):
    """Fill the dictionaries by stamp. A left image comes with a tag, such as its header."""

    def __init__(self) -> None:
        self.left: dict[float, tuple[Tag, Array]] = {}
        self.right: dict[float, Array] = {}
        self.fields: dict[float, Array] = {}
        self.motions: dict[float, Array] = {}
        self.dropped = 0
        self._proposals: dict[float, Array] = {}
        self._unpaired = 0
        self._taken = self._proposed = float("-inf")

    def propose(self, stamp: float, found: Array) -> None:
        self._proposals[stamp], self._proposed = found, stamp

    def take(self) -> tuple[Tag, Frame, Flow | None, Array | None] | None:
        """The newest frame that is ready, with its flow and proposals. Older ones are dropped."""
        if self._taken in self.fields:
            self._unpaired = 0  # Flow is back.
        self._forget()
        ready = arrivals = list(self.left)
        if arrivals and abs(arrivals[-1] - self._proposed) < PROPOSAL_PATIENCE:
            ready = [stamp for stamp in arrivals if stamp in self._proposals]
        whole = [stamp for stamp in ready if stamp in self.fields and stamp in self.motions]
        if not ready or (not whole and self._unpaired + len(ready) <= FLOW_PATIENCE):
            return None
        self._unpaired = 0 if whole else self._unpaired + len(ready)
        stamp = self._taken = (whole or ready)[-1]
        self.dropped += arrivals.index(stamp)
        tag, image = self.left[stamp]
        self.left = {later: self.left[later] for later in arrivals[arrivals.index(stamp) + 1 :]}
        flow = Flow(self.fields[stamp], self.motions[stamp]) if whole else None
        frame = Frame(stamp, image)
        other = min(self.right, key=lambda right: abs(right - stamp), default=None)
        if other is not None and abs(other - stamp) <= EYE_GAP:
            frame = Frame(stamp, image, self.right[other], other - stamp)
        return tag, frame, flow, self._proposals.get(stamp)

    def _forget(self) -> None:
        """Drop what the last frame has overtaken. A jump back of a second is a new start."""
        for part in (self.left, self.right, self.fields, self.motions, self._proposals):
            stamps = list(part)
            for stamp in {*stamps[:-KEPT], *(s for s in stamps if 0 <= self._taken - s < 1)}:
                del part[stamp]
                self.dropped += part is self.left
