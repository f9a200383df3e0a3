"""Settings are frozen dataclasses. ROS parameters, options and the reference come from them."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import Field, field, fields
from typing import Any, TypeVar

from zoo_ar.errors import ZooError

Settings = TypeVar("Settings")
SWITCHES = {"true": True, "false": False, "on": True, "off": False, "1": True, "0": False}


def setting(
    default: Any,
    about: str,
    *,
    within: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """A dataclass field. Its type is that of its default: bool, int, float, str or tuple of str."""
    return field(default=default, metadata={"about": about, "within": within, "choices": choices})


def refuse_unknown(
    names: Iterable[object], known: Iterable[str], kind: str, only_near_misses: bool = False
) -> None:
    """Raise for the first name that is not known, and suggest the nearest one that is."""
    known = list(known)
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(
                str(name).lower(), known, 1, 0.85 if only_near_misses else 0.6
            )
            if only_near_misses and not close:
                continue
            hint = f"did you mean '{close[0]}'?" if close else f"known: {', '.join(known)}"
            raise ZooError(f"unknown {kind} '{name}'; {hint}")


def parse(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Checked settings from values as YAML, ROS or a command line gives them."""
    known = {entry.name: entry for entry in fields(kind)}  # type: ignore[arg-type]
    refuse_unknown(values, known, "setting")
    return kind(**{name: _convert(known[name], value) for name, value in values.items()})


def allowed(entry: Field[Any]) -> str:
    """What a setting takes, in words."""
    if entry.metadata["within"]:
        low, high = entry.metadata["within"]
        whole = "a whole number" if isinstance(entry.default, int) else "a number"
        return f"{whole} from {low:g} to {high:g}"
    if entry.metadata["choices"]:
        return "one of " + ", ".join(entry.metadata["choices"])
    return {bool: "true or false", tuple: "a list of names", str: "text"}[type(entry.default)]


def default_of(entry: Field[Any]) -> str:
    """The default as a user would type it."""
    value = entry.default
    return ",".join(value) if isinstance(value, tuple) else str(value).lower().removesuffix(".0")


def describe(entry: Field[Any]) -> str:
    takes = "" if allowed(entry) == "text" else f" Takes {allowed(entry)}."
    default = f" Default: {default_of(entry)}." if default_of(entry) else ""
    return f"{entry.metadata['about']}{takes}{default}"


def _convert(entry: Field[Any], value: Any) -> Any:
    kind: Any = type(entry.default)
    text = "" if value is None else str(value)
    try:
        if kind is bool:
            return SWITCHES[text.lower()]
        if kind is tuple:
            names = value if isinstance(value, list | tuple) else text.strip("[]").split(",")
            return tuple(filter(None, (str(name).strip(" '\"") for name in names)))
        if kind is str:
            if not entry.metadata["choices"] or text in entry.metadata["choices"]:
                return text
        else:
            low, high = entry.metadata["within"]
            if low <= float(text) <= high and kind(float(text)) == float(text):
                return kind(float(text))
    except (KeyError, ValueError):
        pass
    raise ZooError(f"{entry.name} must be {allowed(entry)}, not '{text}'")
