"""The whole cascade: detector, tracker, species, action and range."""

import itertools
from typing import Any

import numpy as np

from cascade_node.cuts import CutWatch
from cascade_node.detector import MOST_CANDIDATES
from cascade_node.models import Models
from cascade_node.moment import Moment
from cascade_node.recipe import DefaultRecipe
from cascade_node.settings import CascadeSettings
from cascade_node.stereo import StereoRanger
from cascade_node.subject import Subject
from cascade_node.thesis.models import ThesisModels
from cascade_node.thesis.recipe import ThesisRecipe
from cascade_node.tracker import Track
from zoo_ar import boxes, motion
from zoo_ar.camera import Camera
from zoo_ar.pose import part_of
from zoo_ar.values import LONGEST_STEP, Animal, Array, Flow, Frame, Range

FAST_TURN = 80.0
"""Degrees a second from which the picture is too blurred to change an action or lose a track."""
WIDE_TURN = 5.0
"""Degrees between two frames."""

RECIPES: dict[str, Any] = {"default": DefaultRecipe, "thesis": ThesisRecipe}


class Cascade:
    def __init__(
        self, settings: CascadeSettings, models: Models | ThesisModels | None = None
    ) -> None:
        self.settings = settings
        self._recipe = recipe = RECIPES[settings.recipe](settings, models)
        self.models, self.detector, self.features = recipe.models, recipe.detector, recipe.features
        self._ranger = StereoRanger()
        self.reset()

    def reset(self) -> None:
        self.prior = motion.PosePrior()
        """Give the head's poses to `prior.poses`."""
        self.subjects: dict[int, Subject] = {}
        self._tracker = self._recipe.new_tracker()
        self._ranger.reset()
        self._cuts = CutWatch()
        self._still_ids = itertools.count(1)
        self._last: tuple[float, Flow | None, Camera] | None = None

    def forget(self) -> None:
        """The next frame does not follow from the last. Its animals get ids not used before."""
        self._tracker.reset()
        self._last = None

    def update(
        self,
        frame: Frame,
        camera: Camera,
        flow: Flow | None,
        right: Camera | None = None,
        proposals: Array | None = None,
    ) -> list[Animal]:
        """The animals in a frame. Without `flow` they are reported with no action.

        `proposals` are another detector's boxes and scores, in place of ours.
        """
        self.reflect()
        if self._last and frame.time <= self._last[0]:  # A bag has looped.
            poses = self.prior.poses
            self.reset()
            self.prior.poses = poses
        elif self._last and self._last[2].size != camera.size:
            self.forget()
        start, last_flow, _ = self._last or (frame.time, None, camera)
        self._last, elapsed = (frame.time, flow, camera), frame.time - start
        if flow and last_flow:
            step = motion.between(last_flow.camera_motion, flow.camera_motion)
            self.prior.check(start, frame.time, step, camera)
        else:
            told = self.prior.turn(start, frame.time)
            step = np.eye(3) if told is None else camera.homography(told)
        turn = motion.rotation_of(step, camera)
        turning = elapsed > 0 and motion.angle_of(turn) > FAST_TURN * elapsed
        field = flow.field if flow and elapsed <= LONGEST_STEP else None
        if self._cuts.is_cut(frame.left, step) and not self._head_turned(start, frame.time):
            self._tracker.reset()
            elapsed, turning = 0.0, False
        moment = Moment(frame, camera, field, elapsed, turning, _zoom(step, turn, camera))

        found = self._recipe.detect(moment) if proposals is None else _usable(proposals, camera)
        tracks = self._tracker.update(frame.time, found, camera, step, field, turning)
        self.subjects = {
            track.id: self.subjects.get(track.id) or self._recipe.new_subject(track)
            for track in self._tracker.tracks
            if track.id
        }
        tracks = self._recipe.read(moment, {track: self.subjects[track.id] for track in tracks})
        ranges = self._locate(moment, right, tracks, turn) if right else {}
        return [self.subjects[track.id].report(track, ranges.get(track.id)) for track in tracks]

    def reflect(self) -> None:
        """Work that only later frames need. Call it once a result is out, or `update` will."""
        if isinstance(self._recipe, DefaultRecipe):
            self._recipe.reflect()

    def recognise_still(self, image: Array) -> list[Animal]:
        """The animals in a photo that has nothing to do with any other. They have no action."""
        return [
            Animal(next(self._still_ids), tuple(row[:4].tolist()), float(row[4]), species, score)
            for row, species, score in self._recipe.name_still(image)
        ]

    def _head_turned(self, start: float, end: float) -> bool:
        """Whether a tracker reports a turn, which can change the picture as much as a cut does."""
        told = self.prior.poses.turn(start, end)
        return told is not None and motion.angle_of(told) > WIDE_TURN

    def _locate(
        self, moment: Moment, right: Camera, tracks: list[Track], turn: Array
    ) -> dict[int, Range]:
        """`turn` is the head's since the last frame. It stands in where there is no pose."""
        frame, gap = moment.frame, None
        if frame.right_delay:
            gap = self.prior.turn(frame.time, frame.time + frame.right_delay)
            if gap is None and moment.elapsed:
                gap = part_of(turn, frame.right_delay / moment.elapsed)
        where = {track.id: track.box for track in tracks}
        return self._ranger.update(frame, moment.camera, right, where, gap, moment.field)


def _usable(proposals: Array, camera: Camera) -> Array:
    found = np.column_stack([boxes.clip(proposals[:, :4], *camera.size), proposals[:, 4]])
    found = found[boxes.sizes(found).min(1) >= 2]
    return found[np.argsort(-found[:, 4], kind="stable")[:MOST_CANDIDATES]]


def _zoom(step: Array, turn: Array, camera: Camera) -> float:
    """The factor by which the background grew, beyond what turning explains."""
    rest = np.linalg.solve(camera.homography(turn), step)
    depth = rest[2] @ camera.matrix[:, 2]
    return float(np.sqrt(abs(np.linalg.det(rest) / depth**3)))
