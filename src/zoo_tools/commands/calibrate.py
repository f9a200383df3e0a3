"""Calibrate one camera or a stereo pair from checkerboard images."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from zoo_ar.errors import ZooError


def declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        nargs="+",
        type=Path,
        metavar="FOLDER",
        help="Mono or side-by-side images, or the left and then the right eye's.",
    )
    parser.add_argument("--board", required=True, help="The inner corners, such as 10x7.")
    parser.add_argument("--square", type=float, required=True, help="A square's side in metres.")
    parser.add_argument(
        "--layout",
        choices=("auto", "mono", "side_by_side"),
        default="auto",
        help="auto takes a picture at least 2.5 times as wide as high for two eyes.",
    )
    parser.add_argument(
        "--model", choices=("pinhole", "fisheye"), default="pinhole", help="The kind of lens."
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="For left.yaml and right.yaml."
    )


def run(options: Namespace) -> None:
    from zoo_tools.calibrate import calibrate

    corners = re.fullmatch(r"(\d+)[x×](\d+)", options.board.lower())
    if not corners:
        raise ZooError(f"--board counts the inner corners, such as 10x7, not '{options.board}'")
    board = (int(corners[1]), int(corners[2]))
    print(
        calibrate(
            options.folders, options.out, board, options.square, options.model, options.layout
        )
    )
