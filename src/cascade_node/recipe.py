"""The default recipe: a neural detector, and species and actions read from its tracks."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cascade_node.appearance import SpeciesVote, limit_species
from cascade_node.models import Models, compile_networks, read_models, try_models
from cascade_node.moment import Moment
from cascade_node.settings import CascadeSettings
from cascade_node.subject import Subject
from cascade_node.tracker import Track, Tracker
from zoo_ar import boxes
from zoo_ar.values import Array

FIRST_LOOKS_PER_SECOND, LOOKS_PER_SECOND, MOST_LOOKS = 20, 7, 3
"""The budget for reading appearance: for new animals, for known ones, and in one frame."""


class DefaultRecipe:
    """The steps that differ between recipes. `ThesisRecipe` has the same methods."""

    def __init__(self, settings: CascadeSettings, models: Models | None = None) -> None:
        models = models or read_models(settings.models)
        self.detector, self.features = compile_networks(models.folder, settings)
        if settings.models:
            try_models(models, self.detector, self.features)
        self.models = replace(models, species=limit_species(models.species, settings.species))
        self._min_score, self._search_gap = settings.min_score, settings.search_gap

    def new_tracker(self) -> Tracker:
        """Start afresh."""
        self._credit, self._searched = 0.0, -math.inf
        self._pending: list[tuple[Subject, float, Array, Array]] = []
        return Tracker(self._min_score)

    def new_subject(self, track: Track) -> Subject:
        return Subject(self.models)

    def detect(self, moment: Moment) -> Array | None:
        """Nothing while the last search is so recent that the flow can follow the animals."""
        followed = moment.field is not None and moment.elapsed > 0
        if followed and moment.frame.time - self._searched < self._search_gap:
            return None
        self._searched = moment.frame.time
        return self.detector.detect(moment.frame.left)

    def read(self, moment: Moment, subjects: dict[Track, Subject]) -> list[Track]:
        """Show each subject this frame. Returns the tracks that are animals."""
        self._look(moment, subjects)
        tracks = [track for track, subject in subjects.items() if subject.species.is_animal]
        for track in tracks:
            subject = subjects[track]
            subject.evidence = None
            if moment.field is None:
                subject.reader.reset()
            elif moment.elapsed > 0 and not (moment.turning and subject.reader.action):
                subject.watch(moment.field, track.box, moment.camera, moment.elapsed, moment.zoom)
        return tracks

    def name_still(self, image: Array) -> Iterator[tuple[Array, str, float]]:
        """Each animal's detection, species and species score."""
        for row in self.detector.detect(image, self._min_score):
            vote = SpeciesVote(self.models.species)
            vote.add(self.features(image, row[:4]))
            if vote.is_animal:
                yield row, vote.name, vote.score

    def reflect(self) -> None:
        """Take the further looks that the last frame has earned."""
        for subject, time, image, box in self._pending:
            subject.look(time, self.features.look(image, box))
        self._pending = []

    def _look(self, moment: Moment, subjects: dict[Track, Subject]) -> None:
        """A first look names an animal, so it is taken now. Others wait, the most overdue first."""
        time, image = moment.frame.time, moment.frame.left
        seen = {track: subject for track, subject in subjects.items() if not track.hidden}
        new = [track for track, subject in seen.items() if not subject.species.looks]
        most = int(np.clip(moment.elapsed * FIRST_LOOKS_PER_SECOND, 1, MOST_LOOKS))
        for track in sorted(new, key=lambda track: -boxes.areas(track.box))[:most]:
            seen[track].look(time, self.features.look(image, track.box))
        self._credit = min(self._credit + moment.elapsed * LOOKS_PER_SECOND, most + 0.5)
        for track in sorted(seen, key=lambda track: seen[track].next_look):
            if seen[track].next_look <= time and self._credit >= 1 and not (new or moment.turning):
                self._credit -= 1
                self._pending.append((seen[track], time, image, track.box))
