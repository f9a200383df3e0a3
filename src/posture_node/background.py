"""Background subtraction for subjects that may never move again.

The background learns only where nothing differs from it, so nobody fades into it. The price is
ghosts: whoever was in the first picture stays in the background. A ghost gives itself away by its
outline, which is an edge in the background and none in the live picture.
"""

import cv2
import numpy as np

from zoo_ar.images import shrink
from zoo_ar.values import Array

MEMORY = 4.0
"""Seconds in which the background follows a slow change."""
SHADE = 0.68
"""A patch that keeps its colour, and this share of its light or more, is a shadow."""
UPHEAVAL = 0.6
"""If this share of the picture changes, the light or the camera has changed."""
GHOSTLY = 2.0
"""How many times as sharp a ghost's outline is in the background."""
SOFT = 0.45
"""The share of the least contrast by which a subject's outline rises within two pixels."""
NEWNESS = 30.0
"""Seconds from the first picture in which a ghost may be only part of a subject."""
SPECK = np.ones((3, 3), np.uint8)


class Background:
    def __init__(self, image: Array, contrast: int) -> None:
        # Once glibc has freed a block this large, it stops mapping each frame's arrays anew.
        np.empty(30_000_000, np.uint8)
        self._model, self._contrast = _smoothed(image), contrast
        self._unmoved, self._vacated = np.zeros((2, *image.shape[:2]), np.uint8)
        """Of the subjects in the first picture, what the model still holds and what it has lost."""
        self._age = 0.0
        self._margin = np.ones((max(image.shape) // 100 * 2 + 5,) * 2, np.uint8)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._model.shape

    def update(self, image: Array, elapsed: float, subjects: Array) -> Array:
        """The foreground, as 0 and 255. `subjects` marks those known, whom no upheaval removes."""
        live, self._age = _smoothed(image), self._age + elapsed
        self._follow_light(live)
        changed, solid = self._compare(live)
        if cv2.countNonZero(changed) > UPHEAVAL * np.count_nonzero(_largest(self._model) > 16):
            cv2.copyTo(live, 255 - cv2.dilate(subjects, SPECK), self._model)
            changed, solid = self._compare(live)
        if cv2.countNonZero(changed):
            changed &= ~self._patches_of_light(live, changed, subjects)
            before, now = _edges(self._model), _edges(live)
            lost, gained = before - GHOSTLY * now, now - GHOSTLY * before
            changed &= ~self._lay_ghosts(live, changed, lost, gained)
            # A shadow keeps the floor's pattern, so what hides it is more of the subject.
            seams = _mask(lost > self._contrast) & cv2.dilate(cv2.min(solid, changed), SPECK)
            solid |= _touched(changed & ~solid, seams, 0.01)
            # A shadow with next to nothing that casts it is a subject in grey.
            solid = changed & (solid | ~_touched(changed, solid, 0.15))
        solid = self._completed(solid)
        hidden = cv2.dilate(cv2.max(cv2.max(changed, solid), subjects), self._margin)
        self._learn(live, hidden, min(elapsed / MEMORY, 1))
        return solid

    def _learn(self, live: Array, hidden: Array, rate: float) -> None:
        """The floor under a subject cannot be seen, so it brightens as the floor around it does."""
        free, step = 255 - hidden, max(max(hidden.shape) // 48, 1)

        def around() -> Array:
            samples = self._model[::step, ::step] * free[::step, ::step, None]
            return cv2.blur(samples, (5, 5)) + 0.02 * cv2.blur(samples, (21, 21)) + 1

        before = around()
        cv2.accumulateWeighted(live, self._model, rate, free)
        gain = cv2.resize(around() / before, hidden.shape[::-1])
        cv2.copyTo(self._model * gain, hidden, self._model)

    def _follow_light(self, live: Array) -> None:
        """A sudden change of exposure, or of the light in the whole room."""
        step = max(len(live) // 40, 1)
        now, before = (picture[::step, ::step].reshape(-1, 3) for picture in (live, self._model))
        lit = (before.min(1) > 16) & (now.max(1) < 250)
        if lit.any():
            gain = np.median((now[lit] + 1) / (before[lit] + 1), axis=0)
            if np.abs(gain - 1).max() > 0.02:
                self._model = cv2.transform(self._model, np.diag(gain))

    def _compare(self, live: Array) -> tuple[Array, Array]:
        """What differs from the background, and what of that is no shadow."""
        difference = _largest(cv2.absdiff(live, np.minimum(self._model, 255)))
        noise = float(np.median(difference[::7, ::7]))
        changed = _mask(difference > max(self._contrast, 3.5 * noise))
        changed = cv2.medianBlur(changed, 3)
        where = np.flatnonzero(changed > 0)
        now, before = (
            picture.reshape(-1, 3).take(where, 0).T.copy() + 1 for picture in (live, self._model)
        )
        light = now.sum(0) / before.sum(0)
        tint = np.abs(now - light * before).max(0)
        solid = changed.copy()
        solid.ravel()[where] = _mask((light < SHADE) | (light > 1) | (tint > 0.3 * self._contrast))
        return changed, solid

    def _patches_of_light(self, live: Array, changed: Array, subjects: Array) -> Array:
        """Changes with no outline, which are left to be learned, less whoever is inside them."""
        difference = live - self._model
        sharp = (_edges(difference) > SOFT * self._contrast) - np.float32(0.4)
        soft = _outlined(changed, -sharp)
        if (soft & subjects).any():
            for strength in (_largest(difference), _largest(-difference)):
                for level in (1, 2, 4):
                    soft &= ~_outlined(_mask(strength > level * self._contrast), sharp)
        return soft

    def _lay_ghosts(self, live: Array, changed: Array, lost: Array, gained: Array) -> Array:
        """Take the ghosts into the background, and return where they were.

        `lost` and `gained` are how much of an edge the live picture has lost and gained.
        """
        # A ghost may touch its subject. It is the part that has come to look like its surroundings.
        plain = _plain(self._model)
        odd = _largest(cv2.absdiff(self._model, plain))
        revealed = changed & _mask(2 * _largest(cv2.absdiff(live, plain)) < odd)
        # Among small tiles, or where large ones meet, a grey subject passes for the surroundings.
        busy = cv2.blur(_mask(odd > self._contrast), (len(odd) // 3 + 1,) * 2) > 127
        revealed[busy | (_edges(plain) >= self._contrast / 2)] = 0
        gone, new = lost > self._contrast / 4, gained > self._contrast / 4
        ghosts = _outlined(changed, gone - np.float32(3) * new - np.float32(0.1))
        ghosts |= _outlined(revealed, gone - np.float32(0.3))
        if cv2.countNonZero(ghosts):
            if self._age <= NEWNESS:
                self._suspect(_mask(odd > 1.5 * self._contrast), ghosts)
            fringe = cv2.bitwise_and(cv2.dilate(ghosts, SPECK), cv2.max(ghosts, 255 - changed))
            cv2.copyTo(live, fringe, self._model)
            self._unmoved[fringe > 0] = 0
        return ghosts

    def _suspect(self, odd: Array, ghosts: Array) -> None:
        """What stands out and is joined to a ghost is the rest of it, unless it is the room's."""
        rim = np.pad(np.zeros_like(odd[2:, 2:]), 1, constant_values=255)
        self._unmoved |= _touched(odd, ghosts, 0.015) & ~_touched(odd, rim, 0)
        self._vacated |= ghosts

    def _completed(self, solid: Array) -> Array:
        """One who has only moved an arm is still a whole subject, for as long as it stays there."""
        if not cv2.countNonZero(self._unmoved):
            return solid
        present = cv2.bitwise_and(cv2.dilate(solid, self._margin), self._vacated)
        joined = self._unmoved & _touched(self._unmoved | self._vacated, present, 0)
        if self._age > NEWNESS:
            self._unmoved = joined
        return solid | joined


def _smoothed(image: Array) -> Array:
    return cv2.GaussianBlur(image, (3, 3), 0.6).astype(np.float32)


def _mask(truth: Array) -> Array:
    return truth.view(np.uint8) * np.uint8(255)


def _largest(channels: Array) -> Array:
    blue, green, red = cv2.split(channels)
    return cv2.max(cv2.max(blue, green), red)


def _edges(image: Array) -> Array:
    return _largest(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, SPECK))


def _plain(image: Array) -> Array:
    """The picture without whatever is narrower than a sixth of it."""
    height, width = image.shape[:2]
    small = shrink(cv2.convertScaleAbs(image), (64, max(64 * height // width, 1)))
    return cv2.resize(cv2.medianBlur(small, 21), (width, height)).astype(np.float32)


def _parts(mask: Array) -> tuple[int, Array]:
    return cv2.connectedComponents(mask)


def _outlined(mask: Array, score: Array) -> Array:
    """The connected parts of a mask along whose outline the score adds up to more than zero."""
    count, parts = _parts(mask)
    rim = mask > cv2.erode(mask, SPECK)
    return _mask(np.bincount(parts[rim], score[rim], count) > 0).take(parts)


def _touched(mask: Array, other: Array, share: float) -> Array:
    """The connected parts of a mask that have more than this share of their pixels in the other."""
    count, parts = _parts(mask)
    areas, inside = (np.bincount(parts[m > 0], minlength=count) for m in (mask, mask & other))
    return _mask(inside > share * areas).take(parts)
