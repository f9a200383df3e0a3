"""The whole cascade: detector, tracker, species, action and range."""

import itertools
from dataclasses import replace

import numpy as np

from cascade_node.appearance import Features, SpeciesVote, limit_species
from cascade_node.detector import Detector
from cascade_node.models import DETECTOR, FEATURES, Models, load_models
from cascade_node.settings import CascadeSettings
from cascade_node.stereo import StereoRanger
from cascade_node.subject import Subject
from cascade_node.tracker import Track, Tracker
from zoo_ar import motion
from zoo_ar.camera import Camera
from zoo_ar.pose import part_of
from zoo_ar.values import Animal, Array, Flow, Frame, Range

FAST_TURN = 80.0
"""Degrees a second from which the picture is too blurred to change an action or lose a track."""
LOOKS_PER_SECOND, MOST_LOOKS = 20, 3
"""The budget for reading appearance: over time, and in one frame."""


class Cascade:
    def __init__(self, settings: CascadeSettings, models: Models | None = None) -> None:
        models = models or load_models(settings.models)
        self.models = replace(models, species=limit_species(models.species, settings.species))
        self.detector = Detector(models.folder / DETECTOR, settings.detector_size, settings.threads)
        self.features = Features(models.folder / FEATURES, settings.threads)
        self._min_score = settings.min_score
        self._ranger = StereoRanger()
        self.reset()

    def reset(self) -> None:
        self.prior = motion.PosePrior()
        """Give the head's poses to `prior.poses`."""
        self.subjects: dict[int, Subject] = {}
        self._tracker = Tracker(self._min_score)
        self._ranger.reset()
        self._still_ids = itertools.count(1)
        self._last: tuple[float, Flow | None, Camera] | None = None

    def update(
        self, frame: Frame, camera: Camera, flow: Flow | None, right: Camera | None = None
    ) -> list[Animal]:
        """The animals in a frame. Without `flow` they are reported with no action."""
        if self._last and (frame.time <= self._last[0] or self._last[2].width != camera.width):
            self._tracker.reset()
            self._last = None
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

        found = self.detector.detect(frame.left)
        tracks = self._tracker.update(
            frame.time, found, camera, step, flow.field if flow else None, turning
        )
        self.subjects = {
            track.id: self.subjects.get(track.id) or Subject(self.models)
            for track in self._tracker.tracks
            if track.id
        }
        seen = [track for track in tracks if track.seen == frame.time]
        self._look(frame, seen, elapsed, turning)
        tracks = [track for track in tracks if self.subjects[track.id].species.is_animal]
        for track in tracks:
            subject = self.subjects[track.id]
            subject.evidence = None
            if flow is None:
                subject.reader.reset()
            elif elapsed > 0 and not (turning and subject.reader.action):
                subject.watch(flow.field, track.box, camera, elapsed, _zoom(step, turn, camera))
        ranges = self._locate(frame, camera, right, tracks, turn, elapsed)
        return [self.subjects[track.id].report(track, ranges.get(track.id)) for track in tracks]

    def recognise_still(self, image: Array) -> list[Animal]:
        """The animals in a photo that has nothing to do with any other. They have no action."""
        animals = []
        for row in self.detector.detect(image, self._min_score):
            vote = SpeciesVote(self.models.species)
            vote.add(self.features(image, row[:4]))
            if vote.is_animal:
                box, score = tuple(row[:4].tolist()), float(row[4])
                animals.append(Animal(next(self._still_ids), box, score, vote.name, vote.score))
        return animals

    def _look(self, frame: Frame, tracks: list[Track], elapsed: float, turning: bool) -> None:
        """Read the appearance of the few animals that have waited longest."""
        due = [track for track in tracks if self.subjects[track.id].next_look <= frame.time]
        due.sort(key=lambda track: self.subjects[track.id].next_look)
        for track in due[: int(np.clip(elapsed * LOOKS_PER_SECOND, 1, MOST_LOOKS))]:
            if not (turning and self.subjects[track.id].species.looks):
                self.subjects[track.id].look(frame.time, self.features(frame.left, track.box))

    def _locate(
        self,
        frame: Frame,
        left: Camera,
        right: Camera | None,
        tracks: list[Track],
        turn: Array,
        elapsed: float,
    ) -> dict[int, Range]:
        if frame.right is None or right is None:
            return {}
        gap = None
        if frame.right_delay:
            gap = self.prior.turn(frame.time, frame.time + frame.right_delay)
            if gap is None and elapsed:
                gap = part_of(turn, frame.right_delay / elapsed)
        where = {track.id: track.box for track in tracks}
        return self._ranger.update(frame.left, frame.right, left, right, where, frame.time, gap)


def _zoom(step: Array, turn: Array, camera: Camera) -> float:
    """The factor by which the background grew, beyond what turning explains."""
    rest = np.linalg.solve(camera.homography(turn), step)
    depth = rest[2] @ camera.matrix[:, 2]
    return float(np.sqrt(abs(np.linalg.det(rest) / depth**3)))
