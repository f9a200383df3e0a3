"""The thesis's steps, in the form that `Cascade` runs."""

from collections.abc import Iterator
from dataclasses import replace

from cascade_node.appearance import limit_species
from cascade_node.linear import Linear
from cascade_node.moment import Moment
from cascade_node.settings import CascadeSettings
from cascade_node.thesis.detector import SlidingDetector, score_of
from cascade_node.thesis.hog import action_hog, detector_hog
from cascade_node.thesis.models import ThesisModels, load_thesis
from cascade_node.thesis.search_areas import SearchArea, SearchAreas
from cascade_node.thesis.settings import ThesisSettings
from cascade_node.thesis.stage2 import THRESHOLD, MultiMotionMap, crops, motion_map
from zoo_ar.values import DIRECTIONS, Animal, Array, Range


class ThesisSubject:
    """One search area's multi-motion map, and the action that its species' SVMs see in it."""

    evidence = None
    """Only the default recipe's subjects have any."""

    def __init__(self, species: str, actions: Linear | None, settings: ThesisSettings) -> None:
        self._species, self._actions, self._hog = species, actions, action_hog(settings)
        self.motion = MultiMotionMap(settings.frames, settings.window)
        self._doing, self._score = "", 0.0

    def watch(self, image: Array, motion: Array | None, box: Array) -> None:
        self._doing, self._score = "", 0.0
        if motion is not None and self._actions:
            self.motion.add(image, motion, box)
            margins = self._actions.margins(self.motion.describe(self._hog))
            if margins.max() >= THRESHOLD:
                self._doing = self._actions.classes[margins.argmax()]
                self._score = float(score_of(margins.max()))

    def report(self, area: SearchArea, located: Range | None) -> Animal:
        action, _, direction = self._doing.rpartition("_")
        doing = (action, direction) if direction in DIRECTIONS else (self._doing, "")
        box, score = tuple(area.box.tolist()), float(area.score)
        return Animal(area.id, box, score, self._species, score, *doing, self._score, located)


class ThesisRecipe:
    def __init__(self, settings: CascadeSettings, models: ThesisModels | None = None) -> None:
        models = models or load_thesis(settings.models)
        self.models = replace(models, species=limit_species(models.species, settings.species))
        self.detector = SlidingDetector(self.models, settings.detector_size)
        self._min_score = settings.min_score

    def features(self, image: Array, box: Array) -> Array:
        """What the detectors read in the window around a box of a still image."""
        hog = detector_hog(self.models.settings)
        return hog.describe(*crops(image, motion_map(None, image, 1), box, hog.window))

    def new_tracker(self) -> SearchAreas:
        return SearchAreas()

    def new_subject(self, area: SearchArea) -> ThesisSubject:
        species = self.models.species.classes[area.kind]
        return ThesisSubject(species, self.models.actions.get(species), self.models.settings)

    def detect(self, moment: Moment) -> Array:
        return self.detector.search(moment.frame.left, self._motion(moment), self._min_score)

    def read(self, moment: Moment, subjects: dict[SearchArea, ThesisSubject]) -> list[SearchArea]:
        moving = subjects and moment.field is not None and moment.elapsed > 0
        motion = self._motion(moment) if moving else None
        for area, subject in subjects.items():
            subject.watch(moment.frame.left, motion, area.box)
        return list(subjects)

    def name_still(self, image: Array) -> Iterator[tuple[Array, str, float]]:
        for row in self.detector.search(image, motion_map(None, image, 1), self._min_score):
            yield row, self.models.species.classes[int(row[5])], float(row[4])

    def _motion(self, moment: Moment) -> Array:
        return motion_map(moment.field, moment.frame.left, self.models.scale)
