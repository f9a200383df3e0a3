"""`zoo-ar train`: the detector, then what reads its boxes. A finished stage is not run again."""

import shutil
from pathlib import Path

import numpy as np

from cascade_node.appearance import Features
from cascade_node.cascade import Cascade
from cascade_node.detector import Detector
from cascade_node.models import DETECTOR, FEATURES, load_models, save_head
from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import ACTIONS
from zoo_tools.clips import require_clips
from zoo_tools.pipeline import Pipeline
from zoo_tools.teach.folder import copy_models
from zoo_tools.teach.memory import remember_actions, remember_species
from zoo_tools.thesis.train import train_thesis
from zoo_tools.train import actions, appearance
from zoo_tools.train.extra import require_pytorch
from zoo_tools.train.photos import photos_under
from zoo_tools.train.settings import STAGES, TrainSettings

NEEDS = {
    "detector": ["photos"],
    "species": ["species/train", "photos"],
    "actions": ["clips/labels.csv"],
    "thesis": ["clips/labels.csv"],
}


def train(data: Path, out: Path, settings: TrainSettings) -> None:
    """Write a model folder to `out`. Until it is whole, it grows in `out` + ".training"."""
    if out.exists():
        raise ZooError(f"{out} exists already; choose another folder")
    _check(data, settings)
    work = out.with_name(f"{out.name}.training")
    models = work / "models"
    if not models.exists():
        copy_models(load_models(settings.base).folder, work / ".base")
        (work / ".base").rename(models)
    for stage, run in zip(STAGES, (_detector, _species, _actions, _thesis), strict=True):
        if (work / f"{stage}.done").exists():
            print(f"The {stage} stage is kept from an earlier run. To start anew, delete {work}.")
        elif stage in settings.stages:
            run(data, models, settings)
            (work / f"{stage}.done").touch()
    models.rename(out)
    shutil.rmtree(work)
    print(f"The models are in {out}. Use them with models:={out} or --models {out}.")


def _check(data: Path, settings: TrainSettings) -> None:
    """Name now what would stop a later stage, an hour in."""
    refuse_unknown(settings.stages, STAGES, "stage")
    for stage in settings.stages:
        if lacking := [name for name in NEEDS[stage] if not (data / name).exists()]:
            raise ZooError(f"{data} has no {lacking[0]}, which the {stage} stage learns from")
    if "species" in settings.stages:
        appearance.read_postures(data)
        if not photos_under(data, "species/train/*"):
            raise ZooError(f"{data / 'species/train'} has no folder of photos for any species")
    if {"actions", "thesis"} & {*settings.stages}:
        segments = actions.training_segments(data / "clips", settings.hold_out)
    if "actions" in settings.stages:
        if not (clips := [segment.clip for segment in segments if segment.action in ACTIONS]):
            raise ZooError(
                f"{data / 'clips/labels.csv'} has no segment to learn from: "
                f"one that is not held out, and whose action is one of {', '.join(ACTIONS)}"
            )
        require_clips(clips)
    if "detector" in settings.stages:
        require_pytorch("the detector")


def _detector(data: Path, models: Path, settings: TrainSettings) -> None:
    from zoo_tools.train.detector import gather_photos, train_detector
    from zoo_tools.train.export import export_onnx
    from zoo_tools.train.network import FeatureNetwork

    export_onnx(FeatureNetwork(), models / FEATURES)
    work = models.parent
    photos = gather_photos(data, settings.relabel, work)
    print("Photos:", ", ".join(f"{len(group)} {kind}" for kind, group in photos.items()))
    train_detector(photos, settings.steps, settings.seed, work, models / DETECTOR)


def _species(data: Path, models: Path, settings: TrainSettings) -> None:
    rng = np.random.default_rng(settings.seed)
    detector = Detector(models / DETECTOR, CascadeSettings.detector_size)
    examples = appearance.gather_examples(data, detector, rng)
    species, postures = appearance.appearance_samples(examples, Features(models / FEATURES), rng)
    save_head(models, "species", appearance.fit_species(species))
    remember_species(models, species)
    if posture := appearance.fit_posture(postures):
        save_head(models, "posture", posture)
    else:
        print(
            f"Too few photos have a posture in postures.csv, by their paths from {data}, "
            "so that model stays as it is."
        )


def _actions(data: Path, models: Path, settings: TrainSettings) -> None:
    pipeline = Pipeline(Cascade(CascadeSettings(models=str(models))))
    segments = actions.training_segments(data / "clips", settings.hold_out)
    episodes = [*actions.real_episodes(segments, pipeline), *actions.rendered_episodes(pipeline)]
    fitted = actions.fit_actions(pipeline.cascade.models, episodes)
    for name in ("movement", "gait", "heading"):
        save_head(models, name, getattr(fitted, name))
    remember_actions(fitted, episodes)


def _thesis(data: Path, models: Path, settings: TrainSettings) -> None:
    train_thesis(data, models, settings.seed, settings.hold_out)
