"""Pairs the parts of a frame by stamp, and hands out only the newest whole one."""

from collections import deque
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
    """Holds the parts by stamp. A left image comes with a tag, such as its header."""

    def __init__(self) -> None:
        self.left: dict[float, tuple[Tag, Array]] = {}
        self.right: dict[float, Array] = {}
        self.fields: dict[float, Array] = {}
        self.motions: dict[float, Array] = {}
        self.dropped = 0
        self._proposals: dict[float, Array] = {}
        self._unpaired = 0
        self._taken = self._proposed = self._newest = float("-inf")
        self._rights = deque([self._newest] * 2, maxlen=2)

    def add_left(self, stamp: float, tag: Tag, image: Array) -> None:
        """One that is not later than the last is a new start."""
        if stamp <= self._newest:
            self.dropped += len(self.left)
            self.left, self._taken = {}, float("-inf")
        self.left[stamp], self._newest = (tag, image), stamp

    def add_right(self, stamp: float, image: Array) -> None:
        self.right[stamp] = image
        self._rights.append(stamp)

    def adopt(self, stuck: float) -> None:
        """Where all stamps are the same, what carries that stamp belongs to the newest image."""
        for part in (self.fields, self.motions):
            if stuck in part:
                part[self._newest] = part.pop(stuck)
        self.right.pop(stuck, None)  # It may be a frame old, which would give a wrong range.
        if stuck in self._proposals:
            self.propose(self._newest, self._proposals.pop(stuck))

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
        if ready and self._twin_is_due(ready[-1]):
            ready = ready[:-1]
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

    def _twin_is_due(self, stamp: float) -> bool:
        """Whether the right eye's next picture, which is still to come, goes with this one."""
        before, last = self._rights
        return stamp - last > EYE_GAP / 4 and 0.6 < (stamp - last) / (last - before or 1e-9) < 1.5

    def _forget(self) -> None:
        """Drop what the last frame has overtaken.

        What is a second away may be a new start, unless it came before that frame's own parts.
        """
        for part in (self.left, self.right, self.fields, self.motions, self._proposals):
            stamps = list(part)
            overtaken = [stamp for stamp in stamps if 0 <= self._taken - stamp < 1]
            before = stamps[: stamps.index(overtaken[-1])] if overtaken else []
            strays = [stamp for stamp in before if abs(stamp - self._taken) >= 1]
            for stamp in {*stamps[:-KEPT], *overtaken, *strays}:
                del part[stamp]
                self.dropped += part is self.left
