import json

import cv2
import numpy as np
import pytest

from zoo_ar.errors import ZooError
from zoo_tools.train.photos import read_photos, without_twins

BOX, LINE = [[50, 25, 150, 75]], "0 0.5 0.5 0.5 0.5\n"


def lay_out(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".png"):
            noise = np.random.default_rng(content).integers(0, 256, (100, 200, 3), np.uint8)
            cv2.imwrite(str(root / name), noise)
        else:
            (root / name).write_text(content)


def coco(width=200, height=100):
    kinds = [("okapi", "animal"), ("person", "person"), ("mouse", "electronic")]
    bbox = [width / 4, height / 4, width / 2, height / 2]
    marks = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)]
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "a.png", "width": width, "height": height}],
            "categories": [
                {"id": i, "name": n, "supercategory": s} for i, (n, s) in enumerate(kinds)
            ],
            "annotations": [
                {"image_id": 7, "category_id": kind, "bbox": bbox, "iscrowd": crowd}
                for kind, crowd in marks
            ],
        }
    )


@pytest.mark.parametrize(
    ("image", "label", "more"),
    [
        ("images/train/a.png", "labels/train/a.txt", ""),
        ("train/images/a.png", "train/labels/a.txt", ""),
        ("train/a.png", "train/a.txt", ""),
        ("train/images/a.png", "train/labels/a.txt", "train: ../train/images"),
        ("images/day/a.png", "labels/day/a.txt", "train: [images/day]"),
        ("set/images/day/a.png", "set/labels/day/a.txt", "path: set\ntrain: images/day"),
        ("images/day/a.png", "labels/day/a.txt", "train: /content/their/images/day"),
        ("images/day/a.png", "labels/day/a.txt", "train: list.txt"),
    ],
)
def test_yolo_layouts(tmp_path, image, label, more):
    about = f"names: [Okapi]\n{more}"
    lay_out(tmp_path, {image: 0, label: LINE, "data.yaml": about, "list.txt": f"./{image}\n"})
    (photo,) = read_photos(tmp_path, "train")
    assert (photo.boxes.tolist(), photo.species, photo.path) == (BOX, ("okapi",), tmp_path / image)


def test_polygons_become_boxes_and_people_are_no_animals(tmp_path):
    lines = "0 0.25 0.25 0.75 0.5 0.5 0.75\n1 0.5 0.5 0.1 0.1\n2 0.5 0.5 0.1 0.1\n"
    about = "names: {0: okapi, 1: Person, 2: trough}\nnot_animals: [trough]"
    files = {"images/train/a.png": 0, "images/train/b.png": 1, "labels/train/a.txt": lines}
    lay_out(tmp_path, {**files, "data.yaml": about})
    first, unlabelled = read_photos(tmp_path, "train")
    assert first.boxes.tolist() == BOX
    assert unlabelled.boxes.shape == (0, 4)


@pytest.mark.parametrize(
    ("image", "marks", "size"),
    [
        ("train2017/a.png", "annotations/instances_train2017.json", (200, 100)),
        ("train/a.png", "train/_annotations.coco.json", (200, 100)),
        ("images/a.png", "annotations/train.json", (800, 400)),
    ],
)
def test_coco_layouts_keep_animals_and_ignore_their_crowds(tmp_path, image, marks, size):
    lay_out(tmp_path, {image: 0, marks: coco(*size)})
    (photo,) = read_photos(tmp_path, "train")
    assert (photo.boxes.tolist(), photo.ignored.tolist(), photo.species) == (BOX, BOX, ("okapi",))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no train photos"),
        ({"train/a.png": 0, "train/a.txt": "0 0.5 0.5"}, "a.txt, line 1"),
        ({"train/a.png": 0, "train/a.txt": "0 100 50 20 20"}, "shares of the photo"),
        ({"data.yaml": "train: gone"}, "names gone"),
        ({"train.json": "[1]"}, "not COCO"),
        ({"train.json": coco()}, "names a.png"),
        ({"train.json": coco(100, 200), "a.png": 0}, "another shape"),
    ],
)
def test_bad_data_is_named(tmp_path, files, message):
    lay_out(tmp_path, files)
    with pytest.raises(ZooError, match=message):
        read_photos(tmp_path, "train")


def test_validation_photos_are_kept_out_of_training_in_any_layout(tmp_path):
    files = {"train/images/a.png": 0, "train/images/b.png": 1, "valid/images/c.png": 0}
    lay_out(tmp_path / "photos", files)
    kept = without_twins(read_photos(tmp_path / "photos", "train"), tmp_path)
    assert [photo.name for photo in kept] == ["b.png"]
