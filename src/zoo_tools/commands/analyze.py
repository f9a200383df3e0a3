"""Recognise the animals in videos, image folders or photos, with no ROS."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cascade_node.settings import CascadeSettings
from zoo_ar.errors import USER_FAULT, ZooError
from zoo_tools.commands import add_settings, read_settings


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where results go.")
    parser.add_argument("--video", action="store_true", help="Also write an annotated video.")
    parser.add_argument("--stills", action="store_true", help="A folder holds unrelated photos.")
    add_settings(parser, CascadeSettings)


def run(options: Namespace) -> int:
    from zoo_tools.analysis import Analyser, output_folders

    analyser = Analyser(read_settings(options, CascadeSettings), options.stills, options.video)
    status = 0
    for path, folder in zip(
        options.inputs, output_folders(options.inputs, options.out), strict=True
    ):
        try:
            print(f"{path}: {analyser.run(path, folder)} tracks, written to {folder}")
        except ZooError as error:
            print(f"error: {error}", file=sys.stderr)
            status = USER_FAULT
    return status
