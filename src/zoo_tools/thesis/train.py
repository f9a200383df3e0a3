"""Trains both stages of the thesis's cascade from a data folder."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from cascade_node.settings import CascadeSettings
from cascade_node.thesis.hog import CELL, action_hog, detector_hog
from cascade_node.thesis.models import ThesisModels, save_thesis
from cascade_node.thesis.settings import ThesisSettings
from cascade_node.thesis.stage2 import motion_map
from zoo_ar.errors import ZooError
from zoo_ar.settings import refuse_unknown
from zoo_tools.thesis import footage
from zoo_tools.thesis.kth import PERSON, fit_person
from zoo_tools.thesis.settings import ThesisTraining
from zoo_tools.thesis.stage1 import View, fit_detectors
from zoo_tools.thesis.takes import fit_actions
from zoo_tools.train.actions import training_segments
from zoo_tools.train.layouts import find_photos
from zoo_tools.train.photos import Photo, read_photos, without_twins

VIEW_STEP = 6
"""A detector that reads motion learns from one frame in so many."""
MAPS_PER_TAKE = 30


def train_thesis(data: Path, models: Path, seed: int, hold_out: Sequence[str]) -> None:
    """Rebuild `thesis/` in a model folder, whose default recipe finds the clips' elephants.

    Without KTH's boxes, the person detector stays as it is.
    """
    settings = ThesisTraining(models=str(models), seed=seed, hold_out=tuple(hold_out))
    labelled = training_segments(data / "clips", hold_out)
    boxed = {name for entry in find_photos(data / "photos", "train") for name in entry.species}
    if not footage.choose_segments(labelled, [*boxed & {*settings.species}], settings.actions):
        print("thesis/ stays as it is: it needs elephants boxed in photos/ and walking in clips/.")
        return
    save_thesis(models, fit_thesis(data, settings))
    if (data / "kth/boxes.txt").exists():
        save_thesis(models, fit_person(data / "kth", seed), PERSON)


def fit_thesis(data: Path, settings: ThesisTraining) -> ThesisModels:
    if settings.window % CELL:
        raise ZooError(f"window must be a multiple of {CELL}, not {settings.window}")
    if not settings.species:
        raise ZooError("species must name at least one species")
    views = training_photos(data, settings.species) if settings.stage1 == "appearance" else []
    labelled = training_segments(data / "clips", settings.hold_out)
    shown = sorted(set(map(footage.label_of, labelled)))
    refuse_unknown(settings.actions, shown, "action", only_near_misses=True)
    segments = footage.choose_segments(labelled, settings.species, settings.actions)
    scale = footage.measure_scale(segments)

    def sightings() -> Iterator[footage.Sighting]:
        for index, sighting in enumerate(footage.sightings(segments, scale, settings.models)):
            if settings.stage1 != "appearance" and index % VIEW_STEP == 0:
                views.append(sighting.view)
            yield sighting

    takes = list(footage.takes_of(sightings(), settings.window))
    actions, hog, seed = {}, action_hog(settings), settings.seed
    for name in dict(takes):
        own = (take for species, take in takes if species == name)
        actions[name] = fit_actions(own, settings.frames, hog, MAPS_PER_TAKE, seed)
    size = CascadeSettings.detector_size
    detectors = fit_detectors(views, settings.species, detector_hog(settings), size, seed)
    choices = {entry.name: getattr(settings, entry.name) for entry in fields(ThesisSettings)}
    return ThesisModels(ThesisSettings(**choices), scale, *detectors, actions)


def training_photos(data: Path, species: Sequence[str]) -> list[View]:
    photos = read_photos(data / "photos", "train")
    refuse_unknown(species, sorted({name for photo in photos for name in photo.species}), "species")
    return [view_of(photo) for photo in without_twins(photos, data)]


def view_of(photo: Photo) -> View:
    return View(photo.image, motion_map(None, photo.image, 1), photo.boxes, photo.species)
