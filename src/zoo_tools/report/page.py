"""report.html: one file with no scripts, whose size has a bound however long the recording is."""

import base64
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np

from zoo_ar.values import ACTIONS, UNKNOWN_SPECIES, Array
from zoo_tools.report.behaviour import Behaviour

MOST_ANIMALS = 200
MOST_MARKS, MOST_MARKS_EACH = 20_000, 1000
"""Timeline marks on the page, and for one animal."""
COLOURS = ("#0072b2", "#009e73", "#d55e00", "#e6b400", "#cc79a7", "#56b4e9", "#6a3d9a", "#7a4b1e")
"""They begin with those of Okabe and Ito, which colour-blind readers can tell apart."""
UNKNOWN_COLOUR = "#b4b9bf"
TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
MOST_TICKS = 8

Span = tuple[str, float, float]


@dataclass(frozen=True)
class Shown:
    """An animal on the page."""

    id: int
    species: str
    seconds: float
    image: str
    thumbnail: str
    budget: Mapping[str, float]
    marks: list[Span]
    simplified: bool


def write_page(
    path: Path,
    behaviour: Behaviour,
    title: str,
    facts: Mapping[str, str],
    stills: bool,
    warning: str = "",
) -> None:
    """`facts` say how the results were made. Unrelated `stills` have no time, so no timeline."""
    budgets = behaviour.species_budgets()
    seen = {action for budget in budgets.values() for action in budget}
    named = [*ACTIONS, *sorted(seen - {*ACTIONS, ""})]
    others = (f"hsl({round(n * 137.5) % 360} 55% 45%)" for n in itertools.count())
    palette = dict(zip(named, itertools.chain(COLOURS, others), strict=False))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"clock": clock, "words": lambda name: name.replace("_", " ")}
    page = environment.get_template("page.html").stream(
        title=title,
        facts=facts,
        stills=stills,
        unnamed=UNKNOWN_SPECIES,
        warning=warning,
        frames=behaviour.frames,
        start=behaviour.start,
        length=behaviour.end - behaviour.start,
        ticks=_ticks(behaviour.start, behaviour.end),
        colours={a: c for a, c in (palette | {"": UNKNOWN_COLOUR}).items() if a in seen},
        census=behaviour.census(),
        budgets=budgets,
        transitions=behaviour.transitions(),
        animals=list(_shown(behaviour)),
    )
    page.dump(str(path), "utf-8", "backslashreplace")


def clock(seconds: float) -> str:
    """Such as 0:07.5, 12:30 or 1:02:03.4."""
    minutes, tenths = divmod(round(abs(seconds) * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else str(minutes)
    return f"{'-' if seconds < 0 else ''}{hours}:{tenths / 10:04.1f}".removesuffix(".0")


def _ticks(start: float, end: float) -> list[float]:
    least = (end - start) / MOST_TICKS
    step = next((step for step in TICK_STEPS if step >= least), math.ceil(least / 3600) * 3600)
    return [n * step for n in range(math.ceil(start / step), math.floor(end / step + 1e-6) + 1)]


def _shown(behaviour: Behaviour) -> Iterator[Shown]:
    animals = behaviour.longest_seen(MOST_ANIMALS)
    for animal, species, seconds, image, jpeg in animals:
        most = min(MOST_MARKS // len(animals), MOST_MARKS_EACH)
        marks = list(itertools.islice(behaviour.spans(animal), most + 1))
        if simplified := len(marks) > most:
            marks = list(_simplify(behaviour.spans(animal), behaviour.start, behaviour.end, most))
        budget: dict[str, float] = defaultdict(float)
        for action, start, end in behaviour.spans(animal):
            budget[action] += end - start
        thumbnail = base64.b64encode(jpeg).decode()
        yield Shown(animal, species, seconds, image, thumbnail, dict(budget), marks, simplified)


def _simplify(spans: Iterable[Span], first: float, last: float, slots: int) -> Iterator[Span]:
    """Cut the time into equal slots, and give each to the action that has most of it."""
    edges = np.linspace(first, last, slots + 1)
    seconds: dict[str, Array] = defaultdict(lambda: np.zeros(slots))
    for action, start, end in spans:
        seconds[action] += np.diff(edges.clip(start, end))
    actions, table = list(seconds), np.array(list(seconds.values()))
    slot = 0
    for best, run in itertools.groupby(np.where(table.any(0), table.argmax(0), -1)):
        begin, slot = slot, slot + len(list(run))
        if best >= 0:
            yield actions[best], edges[begin], edges[slot]
