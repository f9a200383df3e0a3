"""Reads a ROS parameter file before any node starts, so that a slip is named at once."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml
from zoo_ar.settings import refuse_unknown

KEY = "ros__parameters"


def read_parameters(path: Path, nodes: Mapping[str, type]) -> dict[str, dict[str, Any]]:
    """Each node's values. Sections for nodes of other packages are left alone."""
    known = {name: [entry.name for entry in fields(kind)] for name, kind in nodes.items()}
    found: dict[str, dict[str, Any]] = {name: {} for name in nodes}
    content = read_yaml(path)
    try:
        for section, values in sorted(_sections(content, ""), key=lambda pair: pair[0] in nodes):
            if values.get("use_sim_time") and section in (*nodes, "*", "**"):
                raise ZooError("use_sim_time holds for the whole graph: give use_sim_time:=true")
            values = {key: value for key, value in values.items() if key != "use_sim_time"}
            if section in nodes:
                refuse_unknown(values, known[section], f"{section} parameter")
            elif section not in ("*", "**"):
                refuse_unknown([section], nodes, "node", only_near_misses=True)
                continue
            else:
                every = [key for keys in known.values() for key in keys]
                refuse_unknown(values, every, "parameter", only_near_misses=True)
            for name in [section] if section in nodes else nodes:
                found[name] |= {key: values[key] for key in values if key in known[name]}
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    return found


def _sections(
    tree: dict[Any, Any], name: str, depth: int = 0
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The last part of each node's name, with its values."""
    for key, branch in tree.items():
        if not isinstance(branch, dict | None) or depth > 8:
            raise ZooError(f"'{key}' must stand under a node's name and then '{KEY}:'")
        if key == KEY:
            yield name, branch or {}
        else:
            yield from _sections(branch or {}, str(key).rpartition("/")[2], depth + 1)
