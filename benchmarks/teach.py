"""Measures `zoo-ar teach species` by leaving species out of the head and teaching them back.

python benchmarks/teach.py DATA [--groups 4] [--photos 20] [--cache features.npz]
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cascade_node.appearance import BACKGROUND
from cascade_node.cascade import Cascade
from cascade_node.linear import Linear
from cascade_node.settings import CascadeSettings
from zoo_ar.images import list_images, read_image
from zoo_ar.values import Array
from zoo_tools.metrics import bootstrap
from zoo_tools.teach import memory
from zoo_tools.teach.species import add_species, best_names
from zoo_tools.train import appearance
from zoo_tools.train.svm import Sample


def describe(data: Path) -> dict[str, Array]:
    """The features of the training samples and of species/val."""
    cascade, rng = Cascade(CascadeSettings()), np.random.default_rng(0)
    examples = appearance.gather_examples(data, cascade.detector, rng)
    samples = appearance.appearance_samples(examples, cascade.features, rng)[0]
    paths = [path for folder in sorted(data.glob("species/val/*/")) for path in list_images(folder)]
    tests = [
        cascade.features(image, appearance.main_box(cascade.detector, image))
        for image in map(read_image, paths)
    ]
    names = ("features", "label", "group", "weight")
    arrays = {name: np.array([getattr(sample, name) for sample in samples]) for name in names}
    return {**arrays, "tests": np.array(tests), "truths": np.array([p.parent.name for p in paths])}


def some_photos(samples: list[Sample], species: str, count: int) -> list[Sample]:
    """The views of `count` photos from species/train."""
    own = [s for s in samples if s.label == species and s.group.startswith("species")]
    chosen = np.random.default_rng(0).permutation(sorted({s.group for s in own}))[:count]
    return [sample for sample in own if sample.group in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--groups", type=int, default=4, help="Each is left out in turn.")
    parser.add_argument("--photos", type=int, default=20)
    parser.add_argument("--cache", type=Path, help="An .npz file that keeps the features.")
    options = parser.parse_args()
    cached = options.cache and options.cache.exists()
    arrays = dict(np.load(options.cache)) if cached else describe(options.data)
    if options.cache and not cached:
        np.savez(options.cache, **arrays)  # type: ignore[arg-type]
    columns = (arrays[name].tolist() for name in ("label", "group", "weight"))
    samples = [Sample(*row) for row in zip(arrays["features"], *columns, strict=True)]
    species, truths = sorted({s.label for s in samples} - {BACKGROUND}), arrays["truths"]

    def right(head: Linear, names: list[str]) -> float:
        return float((best_names(head, arrays["tests"]) == truths)[np.isin(truths, names)].mean())

    alone, together, seconds = {}, [], []
    for group in range(options.groups):
        new = species[group :: options.groups]
        old, kept = sorted(set(species) - set(new)), [s for s in samples if s.label not in new]
        grown = head = appearance.fit_species(kept)
        with TemporaryDirectory() as folder:
            memory.remember_species(Path(folder), kept)
            remembered = memory.load_memory(Path(folder) / memory.SPECIES, head.weights.shape[1])
        learned = list(remembered)
        for name in new:
            fresh, start = some_photos(samples, name, options.photos), time.process_time()
            taught = add_species(head, fresh, remembered)
            seconds.append(time.process_time() - start)
            alone[name] = (right(taught, [name]), right(head, old) - right(taught, old))
            grown = add_species(grown, fresh, learned)
            learned += memory.spread(fresh, memory.PER_SPECIES)
        together.append((right(grown, new), right(head, old) - right(grown, old)))

    scores, losses = np.array(list(alone.values())).T
    for title, values in [("The new species", scores), ("The others lose", losses)]:
        print("{}: {:.2%} ({:.2%} to {:.2%})".format(title, *bootstrap(np.mean, values)))
    print(f"{(scores >= 0.9).sum()} of {len(scores)} species reach 90%.", end=" ")
    print(f"{(losses < 0.01).sum()} cost the others under 1 point; the most is {losses.max():.2%}.")
    hardest = sorted(alone, key=lambda name: alone[name])[:6]
    print("Hardest:", ", ".join(f"{name} {alone[name][0]:.0%}" for name in hardest))
    score, loss = np.mean(together, 0)
    print(f"A whole group, one after another: {score:.2%}; the others lose {loss:.2%}")
    print(f"One fit takes {np.mean(seconds):.2f} s.")


if __name__ == "__main__":
    main()
