"""The words that a visitor reads, from a YAML file that a zoo can edit or translate."""

import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml, shipped
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import Animal

FORMAT = 1
VAGUE = 0.25
"""A range with a larger relative error is not worth telling."""


class Guide:
    def __init__(self, path: str = "") -> None:
        """The shipped guide, with whatever the file at `path` says in its place."""
        self._words: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._facts: dict[str, tuple[str, ...]] = {}
        for file in [shipped("config/guide.yaml"), *([Path(path).expanduser()] if path else [])]:
            content = read_yaml(file)
            try:
                self._take(content)
            except ZooError as error:
                raise ZooError(f"{file}: {error}") from None

    def _take(self, content: dict[str, Any]) -> None:
        refuse_unknown(content, ("format", "words", "species"), "key")
        if str(content.get("format", FORMAT)) != str(FORMAT):
            raise ZooError(f"the guide has format {content['format']}; this zoo_ar reads {FORMAT}")
        words = _mapping(content.get("words"), "words")
        refuse_unknown(words, self._words or words, "word", only_near_misses=True)  # Or taught.
        self._words |= {key: _text(word, key) for key, word in words.items() if word is not None}
        known = list(self._facts)
        for name, entry in _mapping(content.get("species"), "species").items():
            refuse_unknown(_mapping(entry, name), ("name", "facts"), f"key under {name}:")
            species = str(name).lower().replace(" ", "_")
            if known and species not in known:
                refuse_unknown([species], known, "species", only_near_misses=True)
            if entry and entry.get("name") not in (None, ""):
                self._names[species] = _text(entry["name"], f"the name of {name}")
            if entry and "facts" in entry:
                facts = entry["facts"] or []
                if not isinstance(facts, list) or any(isinstance(f, dict | list) for f in facts):
                    raise ZooError(f"the facts of {name} must be a list; quote any with a colon")
                self._facts[species] = tuple(
                    _text(f, f"a fact of {name}") for f in facts if f is not None
                )

    def name(self, animal: Animal) -> str:
        return self._names.get(animal.species, animal.name)

    def label(self, animal: Animal) -> str:
        doing = (self._words.get(word, word) for word in (animal.action, animal.direction))
        return f"{self.name(animal)} · {' '.join(doing)}".rstrip(" ·")

    def distance(self, animal: Animal) -> float | None:
        """Metres to the animal, if they are known well enough to tell."""
        if animal.range is None:
            return None
        metres = float(np.linalg.norm(animal.range.position))
        return metres if animal.range.sigma < VAGUE * metres else None

    def card(self, animal: Animal, metres: int | None) -> tuple[str, tuple[str, ...]]:
        """A title and the facts under it."""
        away = f" · {self._words['distance'].replace('{}', str(metres))}" if metres else ""
        facts = self._facts.get(animal.species, ())
        return self.name(animal) + away, tuple(f"• {fact}" for fact in facts)


def _text(value: Any, name: str) -> str:
    """YAML takes a bare `no` for a switch, and `{}` for a mapping."""
    if isinstance(value, bool | dict | list):
        raise ZooError(f"{name} must be text; put it in quotes")
    return unicodedata.normalize("NFC", str(value))


def _mapping(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise ZooError(f"'{name}' must hold 'name: value' lines")
    return value or {}
