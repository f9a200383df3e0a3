"""DETR as a teacher: it draws boxes on training photos that have none."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from zoo_ar.images import read_image
from zoo_ar.values import Array

TEACHER = "facebook/detr-resnet-50"
COCO_ANIMALS = [*range(16, 26), 88]  # Bird to giraffe, and the teddy bear that pandas pass for.
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class Teacher:
    def __init__(self) -> None:
        from transformers import DetrForObjectDetection

        self._network = DetrForObjectDetection.from_pretrained(TEACHER).eval()

    def detect(self, image: Array, pixels: int = 352 * 256, lowest: float = 0.1) -> Array:
        """Rows of x0, y0, x1, y1, score for every animal, from the image scaled to `pixels`."""
        import torch

        height, width = image.shape[:2]
        scale = (pixels / (height * width)) ** 0.5
        rgb = cv2.resize(image, None, fx=scale, fy=scale)[..., ::-1] / 255
        batch = torch.from_numpy((rgb - MEAN) / STD).float().permute(2, 0, 1)[None]
        with torch.inference_mode():
            found = self._network(batch)
        scores = found.logits[0].float().softmax(-1)[:, COCO_ANIMALS].sum(-1).numpy()
        centre, size = np.split(found.pred_boxes[0].float().numpy(), 2, axis=1)
        boxes = np.hstack([centre - size / 2, centre + size / 2]).clip(0, 1)
        return np.column_stack([boxes * [width, height, width, height], scores])[scores >= lowest]


def teach_boxes(photos: Sequence[Path], cache: Path) -> dict[Path, Array]:
    """The teacher's detections on each photo. Those already in `cache` are not made again."""
    lines = cache.read_text().splitlines() if cache.exists() else []
    known = dict(json.loads(line) for line in lines)
    missing = [photo for photo in photos if str(photo) not in known]
    if missing:
        from zoo_tools.train.network import half_precision

        teacher = Teacher()
        with cache.open("a") as file, half_precision():
            for photo in tqdm(missing, "Teacher", unit="photo"):
                known[str(photo)] = teacher.detect(read_image(photo)).round(3).tolist()
                print(json.dumps([str(photo), known[str(photo)]]), file=file, flush=True)
    return {photo: np.array(known[str(photo)]).reshape(-1, 5) for photo in photos}
