"""`zoo-ar train`: the detector, then what reads its boxes. A finished stage is not run again."""

import importlib.util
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
from zoo_tools.clips import read_segments
from zoo_tools.pipeline import Pipeline
from zoo_tools.teach.memory import remember_actions, remember_species
from zoo_tools.thesis.train import train_thesis
from zoo_tools.train import actions, appearance
from zoo_tools.train.renders import rendered_photos
from zoo_tools.train.settings import STAGES, TrainSettings

NEEDS = {
    "detector": "photos",
    "species": "species/train",
    "actions": "clips/labels.csv",
    "thesis": "clips/labels.csv",
}


def train(data: Path, out: Path, settings: TrainSettings) -> None:
    """Write a model folder to `out`. Until it is whole, it grows in `out` + ".training"."""
    refuse_unknown(settings.stages, STAGES, "stage")
    if out.exists():
        raise ZooError(f"{out} exists already; choose another folder")
    for stage in settings.stages:
        if not (data / NEEDS[stage]).exists():
            raise ZooError(f"{data} has no {NEEDS[stage]}, which the {stage} stage learns from")
    libraries = ("torch", "timm", "transformers", "onnx")
    if "detector" in settings.stages and not all(map(importlib.util.find_spec, libraries)):
        raise ZooError("the detector needs PyTorch: run pip install '.[train]' in zoo_ar's folder")
    work = out.with_name(f"{out.name}.training")
    models = work / "models"
    if not models.exists():
        base = load_models(settings.base).folder
        shutil.copytree(
            base,
            models,
            ignore=shutil.ignore_patterns("*.md", "*.csv"),
            copy_function=shutil.copyfile,
        )
    for stage, run in zip(STAGES, (_detector, _species, _actions, _thesis), strict=True):
        if stage in settings.stages and not (work / f"{stage}.done").exists():
            run(data, models, settings)
            (work / f"{stage}.done").touch()
    models.rename(out)
    shutil.rmtree(work)
    print(f"The models are in {out}. Use them with models:={out} or --models {out}.")


def _detector(data: Path, models: Path, settings: TrainSettings) -> None:
    from zoo_tools.train.detector import gather_photos, train_detector
    from zoo_tools.train.export import export_onnx
    from zoo_tools.train.network import FeatureNetwork

    export_onnx(FeatureNetwork(), models / FEATURES)
    train_detector(
        gather_photos(data, settings.relabel, models.parent),
        lambda: [photo for photo, _ in rendered_photos()],
        *(settings.steps, settings.seed, models.parent, models / DETECTOR),
    )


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
        print("Too few photos have a posture in postures.csv, so that model stays as it is.")


def _actions(data: Path, models: Path, settings: TrainSettings) -> None:
    pipeline = Pipeline(Cascade(CascadeSettings(models=str(models))))
    real = actions.real_episodes(data / "clips", pipeline)
    episodes = [episode for episode in real if episode.scene not in settings.hold_out]
    episodes += actions.rendered_episodes(pipeline)
    fitted = actions.fit_actions(load_models(models), episodes)
    for name in ("movement", "gait", "heading"):
        save_head(models, name, getattr(fitted, name))
    remember_actions(models, episodes)


def _thesis(data: Path, models: Path, settings: TrainSettings) -> None:
    clips = read_segments(data / "clips").values()
    if any(segment.species == "elephant" for segments in clips for segment in segments):
        train_thesis(data, models, settings.seed, settings.hold_out)
    else:
        print("No clip shows an elephant, so the thesis's models stay as they are.")
