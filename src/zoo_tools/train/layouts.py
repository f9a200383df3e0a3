"""Finds a split's photos and boxes in the YOLO and COCO layouts that labelling tools write."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml
from zoo_ar.images import list_images
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import Array
from zoo_tools.sheets import species_name

KEYS = ("path", "train", "val", "test", "names", "not_animals", "kpt_shape")
"""Those of data.yaml that are read. Exports add others, which are left alone."""
SPLITS = ("val_wildlife", "val_coco", "val_empty")
"""Those that `zoo-ar evaluate` measures."""
SPELLINGS = {"val": ("val", "valid", "validation")}
COCO_ANIMALS = "bird cat dog horse sheep cow elephant bear zebra giraffe"
NOT_ANIMALS = """
    person people human man men woman women child children pedestrian rider keeper zookeeper visitor
    vehicle car truck bus van train boat bicycle bike motorbike motorcycle aeroplane airplane drone
    bottle chair diningtable pottedplant sofa tvmonitor fence tree empty background
    outdoor accessory sports kitchen food furniture electronic appliance indoor
"""
"""Names of classes, and in the last line of COCO's supercategories."""


@dataclass(frozen=True)
class Entry:
    """A photo's file and its animals."""

    path: Path
    size: tuple[float, float] = (1.0, 1.0)
    """The width and height that the boxes refer to."""
    boxes: list[Array] = field(default_factory=list)
    species: list[str] = field(default_factory=list)
    crowds: list[Array] = field(default_factory=list)


def find_photos(root: Path, split: str) -> list[Entry]:
    """The photos of a split, such as train. The list is empty if there is no such split."""
    about, names, refused = _description(root)
    for name in SPELLINGS.get(split, (split,)):
        for pattern in [
            *(f"annotations/{stem}.json" for stem in (f"instances_{name}*", name)),
            *(f"{name}/{stem}.json" for stem in ("_annotations.coco", "annotations", "labels")),
            f"{name}.json",
        ]:
            if files := sorted(root.glob(pattern)):
                return [entry for file in files for entry in _coco(root, file, refused)]
    if "toothbrush" in names.values():  # COCO's 80 classes, whose mouse and kite are no animals.
        refused |= set(names.values()) - set(COCO_ANIMALS.split())
    posed = "kpt_shape" in about
    return [_yolo(path, names, refused, posed) for path in _yolo_images(root, split, about)]


def _description(root: Path) -> tuple[dict[str, Any], dict[int, str], set[str]]:
    """What data.yaml holds, the names of its classes, and the names that are no animals."""
    files = sorted(root.glob("[!.]*.[yY]*[lL]"), key=lambda path: (path.stem != "data", path))
    about = read_yaml(files[0]) if files else {}
    if about.keys() & KEYS:
        absent = (key for key in KEYS if key not in about)
        refuse_unknown(about.keys() - KEYS, absent, f"key in {files[0]}:", only_near_misses=True)
    listed, others = about.get("names") or [], about.get("not_animals") or []
    try:
        if isinstance(listed, str) or isinstance(others, str):
            raise TypeError
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed)
        names = {int(number): "" if name is None else species_name(name) for number, name in pairs}
        others = [species_name(name) for name in others]
    except (TypeError, ValueError):
        raise ZooError(f"{files[0]}: names and not_animals must be lists of classes") from None
    refused = {*NOT_ANIMALS.split(), *others}
    unused = (name for name in others if name not in names.values())
    animals = (name for name in names.values() if _counts(name, refused))
    refuse_unknown(unused, animals, "class under not_animals:", only_near_misses=True)
    return about, names, refused


def _counts(name: str, refused: Collection[str]) -> bool:
    return name not in refused and name.removesuffix("s") not in refused


def _yolo_images(root: Path, split: str, about: dict[str, Any]) -> Iterator[Path]:
    stated = about.get(split) or []
    places = [
        _locate(root, str(p), about) for p in (stated if isinstance(stated, list) else [stated])
    ]
    names = SPELLINGS.get(split, (split,))
    usual = (root / form.format(n) for form in ("images/{}", "{}/images", "{}") for n in names)
    for place in places or [place for place in usual if place.is_dir()][:1]:
        if place.is_dir():
            yield from list_images(place)
        else:
            lines = place.read_text("utf-8-sig", "replace").splitlines()
            yield from (
                _locate(place.parent, line.strip(), about) for line in lines if line.strip()
            )


def _locate(root: Path, stated: str, about: dict[str, Any]) -> Path:
    """A path of data.yaml. Exports often name the machine they were made on, or begin with ../"""
    parts = Path(stated.replace("\\", "/")).parts
    candidates = [
        root / str(about.get("path") or "") / stated,
        *(root.joinpath(*parts[start:]) for start in range(len(parts))),
    ]
    for path in candidates:
        if path.exists():
            return path
    raise ZooError(f"{root}: its description names {stated}, which is not there")


def _yolo(path: Path, names: dict[int, str], refused: Collection[str], posed: bool) -> Entry:
    """A photo with no label file has no animals."""
    folders = [parent for parent in path.parents[:2] if parent.name == "images"]
    twin = folders[0].with_name("labels") / path.relative_to(folders[0]) if folders else path
    files = [file for file in (twin.with_suffix(".txt"), path.with_suffix(".txt")) if file.exists()]
    entry = Entry(path)
    lines = files[0].read_text("utf-8-sig", "replace").splitlines() if files else []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            kind, *values = map(float, line.split())
            if posed or len(values) in (4, 5):  # A fifth value is a confidence.
                box = boxes.from_centre(*np.reshape(values[:4], (2, 2)))
            else:
                corners = np.reshape(values, (-1, 2))
                box = np.concatenate([corners.min(0), corners.max(0)])
            if len(values) < 4 or not (np.abs(box - 0.5) < 1.5).all():
                raise ValueError
            name = names.get(int(kind), "")
        except (ValueError, OverflowError):
            raise ZooError(
                f"{files[0]}, line {number}: expected 'class x y width height' or a polygon, "
                "in shares of the photo"
            ) from None
        if names and not name:
            raise ZooError(f"{files[0]}, line {number}: data.yaml names no class {kind:g}")
        if _counts(name, refused) and (boxes.sizes(box) > 0).all():
            entry.boxes.append(box)
            entry.species.append(name)
    return entry


def _coco(root: Path, file: Path, refused: Collection[str]) -> list[Entry]:
    split = file.stem.removeprefix("instances_")
    folders = [
        *(root / form.format(split) for form in ("{}", "images/{}", "{}/images")),
        *(file.parent / name for name in ("", "images", "data")),
        *(root / "images", root),
    ]
    try:
        content = json.loads(file.read_bytes())
        kinds = {
            kind["id"]: (species_name(kind["name"]), species_name(kind.get("supercategory")))
            for kind in content["categories"]
        }
        entries = {}
        for image in content["images"]:
            paths = (folder / image["file_name"] for folder in folders)
            if not (path := next(filter(Path.is_file, paths), None)):
                raise ZooError(f"{file}: it names {image['file_name']}, which is not there")
            entries[image["id"]] = Entry(path, (float(image["width"]), float(image["height"])))
        for mark in content.get("annotations", []):
            (name, family), entry = kinds[mark["category_id"]], entries[mark["image_id"]]
            corner, size = np.array(mark["bbox"], float).reshape(2, 2)
            if _counts(name, refused) and _counts(family, refused) and (size > 0).all():
                box = np.concatenate([corner, corner + size])
                if mark.get("iscrowd"):
                    entry.crowds.append(box)
                else:
                    entry.boxes.append(box)
                    entry.species.append(name)
    except KeyError as error:
        raise ZooError(f"{file}: not COCO annotations, as it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ZooError(f"{file}: not COCO annotations") from None
    return list(entries.values())
