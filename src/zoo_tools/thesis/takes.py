"""Stage 2's training data (thesis, section 8.3): runs of crops of one subject doing one thing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from cascade_node.linear import Linear
from cascade_node.thesis.hog import Hog
from cascade_node.thesis.stage2 import THRESHOLD, MultiMotionMap, mirror
from zoo_ar.errors import ZooError
from zoo_ar.values import Array
from zoo_tools.thesis.svm import fit_svms

OPPOSITES = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Take:
    label: str
    """Such as `boxing` or `walking_left`."""
    group: str
    """The scene or person, which never stands on both sides of a split."""
    crops: list[tuple[Array, Array]] = field(default_factory=list)

    def means(self, frames: int, whole: bool = True) -> Iterator[tuple[Array, Array]]:
        """The multi-motion map at each frame: once it has all its `frames`, if `whole`."""
        maps = MultiMotionMap(frames, len(self.crops[0][0]) if self.crops else 0)
        for pair in self.crops:
            maps.add_crops(*pair)
            if maps.full or not whole:
                yield maps.mean()


def fit_actions(takes: Iterable[Take], frames: int, hog: Hog, most: int, seed: int) -> Linear:
    """SVMs on up to `most` maps of each take, and on their mirror images."""
    descriptors, labels = [], []
    for take in takes:
        means = list(take.means(frames))
        for mean in means[:: 1 + (len(means) - 1) // most or 1]:
            descriptors += [hog.describe(*mean), hog.describe(*mirror(*mean))]
            labels += [take.label, "_".join(OPPOSITES.get(w, w) for w in take.label.split("_"))]
    if len(set(labels)) < 2:
        raise ZooError(f"stage 2 needs at least two actions that are followed for {frames} frames")
    return fit_svms(descriptors, labels, seed)


def classify(svms: Linear, descriptors: Sequence[Array]) -> list[str]:
    """As the recipe does it: the best class, or an empty name if no SVM accepts."""
    margins = map(svms.margins, descriptors)
    return [svms.classes[row.argmax()] if row.max() >= THRESHOLD else "" for row in margins]
