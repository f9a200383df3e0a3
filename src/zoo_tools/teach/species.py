"""Teaches a species. Its row of the species head is fitted, and all other rows stay as they are."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy.special import logsumexp
from tqdm import tqdm

from cascade_node.cascade import Cascade
from cascade_node.linear import Linear
from cascade_node.models import Models, save_head
from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_ar.images import list_images, read_image, shrink
from zoo_ar.values import Array
from zoo_tools.sheets import species_name
from zoo_tools.teach import memory
from zoo_tools.teach.fitting import fit_margin, hold_out
from zoo_tools.teach.memory import stack
from zoo_tools.train.appearance import Example, main_box, views_of
from zoo_tools.train.svm import Sample

FEWEST_PHOTOS, MOST_PHOTOS = 5, 80
LONGEST_SIDE = 960
RIDGE = 5e-4
FAVOUR = 1.0
"""Log-odds added to a new species: its few photos fit it better than unseen ones will."""


def add_species(head: Linear, fresh: Sequence[Sample], remembered: Sequence[Sample]) -> Linear:
    """The head with the species of `fresh` added, or adjusted if it is known."""
    name, samples = fresh[0].label, [*fresh, *remembered]
    known = name in head.classes
    if not known:
        weights = np.vstack([head.weights, np.zeros_like(head.weights[0])])
        head = Linear((*head.classes, name), weights, np.append(head.bias, 0))
    row, features = head.classes.index(name), stack(samples)
    margins = head.margins(features)
    offsets = margins[:, row] - logsumexp(np.delete(margins, row, 1), 1)
    shares = np.repeat([1 / len(fresh), 1 / memory.PER_SPECIES], [len(fresh), len(remembered)])
    positive = np.array([sample.label == name for sample in samples])
    slopes, bias = fit_margin(features, positive, shares, RIDGE, offsets)
    weights, biases = head.weights.copy(), head.bias.copy()
    weights[row] += slopes
    biases[row] += bias + (0 if known else FAVOUR)
    return Linear(head.classes, weights, biases)


def best_names(head: Linear, features: Array) -> Array:
    return np.array(head.classes)[head.margins(features).argmax(1)]


def teach_species(name: str, photos: Path, models: Models, out: Path) -> list[str]:
    """Write what changes into `out`, a copy of the models, and return what to tell the keeper."""
    name, head, remembered = species_name(name), models.species, memory.recall_species(models)
    fresh, notes = _look_at(photos, name, Cascade(CascadeSettings(), models))

    def learn(new: list[Sample], old: list[Sample]) -> Callable[[Sequence[Sample]], Array]:
        taught = add_species(head, new, old)
        return lambda samples: best_names(taught, stack(samples)) == name

    trial = hold_out(fresh, remembered, learn)
    plain = [index for index, sample in enumerate(fresh) if sample.weight == 1]
    wrong = [fresh[index].group for index in plain if not trial.fresh[index]]
    before, count = Counter(best_names(head, stack(fresh)[plain])).most_common(1)[0]
    labels = np.array([sample.label for sample in remembered])
    right = (best_names(head, stack(remembered)) == labels) & (labels != name)
    lost = Counter(labels[right & trial.remembered].tolist())

    save_head(out, "species", add_species(head, fresh, remembered))
    own = memory.spread([*fresh, *(s for s in remembered if s.label == name)], memory.PER_SPECIES)
    memory.save_memory(out / memory.SPECIES, [s for s in remembered if s.label != name] + own)
    return [
        *notes,
        f"Before, {count} of the {len(plain)} photos were taken for {before}.",
        f"Cross-validated accuracy on {name}: {1 - len(wrong) / len(plain):.0%}"
        + (f". Not recognised: {', '.join(wrong)}." if wrong else "."),
        f"Examples of other classes that it now takes: {lost.total() / (labels != name).sum():.1%}"
        + (f", most of them {lost.most_common(1)[0][0]}." if lost else "."),
    ]


def _look_at(folder: Path, name: str, cascade: Cascade) -> tuple[list[Sample], list[str]]:
    """Each photo's subject as it is, with a weight of 1, and in spoiled views."""
    paths, rng = list_images(folder), np.random.default_rng(0)
    notes = [f"Used {MOST_PHOTOS} of the {len(paths)} photos."] if len(paths) > MOST_PHOTOS else []
    chosen = np.linspace(0, len(paths) - 1, min(len(paths), MOST_PHOTOS)).astype(int)
    samples, seen, unboxed = [], set(), []
    for path in tqdm([paths[index] for index in chosen], "Photos", leave=False, disable=None):
        try:
            image = read_image(path)
        except ZooError as error:
            print(f"warning: {error}; left out", file=sys.stderr)
            continue
        if (scale := LONGEST_SIDE / max(image.shape)) < 1:
            width, height = (max(round(side * scale), 1) for side in image.shape[1::-1])
            image = shrink(image, (width, height))
        if (content := hash(image.tobytes())) in seen:
            notes.append(f"{path.name} is a copy of another photo, and was left out.")
            continue
        seen.add(content)
        box = main_box(cascade.detector, image)
        if not len(cascade.detector.detect(image, cascade.settings.min_score)):
            unboxed.append(path.name)
        views = views_of(Example(path.name, image, box, name), cascade.features, rng)
        samples += [
            Sample(view.identity, name, path.name, 0.5 if n else 1) for n, view in enumerate(views)
        ]
    if len(seen) < FEWEST_PHOTOS:
        raise ZooError(
            f"{folder}: holds {len(seen)} different photos; "
            f"give at least {FEWEST_PHOTOS}, and better about 20"
        )
    if unboxed:
        notes.append(
            f"The detector finds no animal in {len(unboxed)} of the photos, and what it misses "
            f"gets no name: {', '.join(unboxed)}."
        )
    return samples, notes
