"""Writes docs/reference.md from the settings: python -m zoo_tools.reference > docs/reference.md"""

from dataclasses import fields

from zoo_ar.settings import allowed, default_of
from zoo_tools.graph import NODES, GraphSettings

INTRODUCTION = """# Launch arguments and parameters

Each name here is an argument of `ros2 launch zoo_ar hmd.launch.py` and of `zoo-ar launch`, given as
`name:=value`. Those under a node are also its ROS parameters, for a file such as
`config/hmd.yaml`. An argument wins over the file. Only cascade_node's can be set while it runs.

<!-- Made by: python -m zoo_tools.reference > docs/reference.md -->"""


def reference() -> str:
    lines = [INTRODUCTION]
    for title, kind in {"The graph": GraphSettings, **NODES}.items():
        lines += [
            "",
            f"## {title}",
            "",
            "| Name | Default | Takes | Meaning |",
            "|---|---|---|---|",
        ]
        for entry in fields(kind):
            default = default_of(entry) and f"`{default_of(entry)}`"
            lines.append(
                f"| `{entry.name}` | {default} | {allowed(entry)} | {entry.metadata['about']} |"
            )
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference())
