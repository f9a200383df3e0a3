"""Play a bag, with its camera on the headset's topics and its time on /clock."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from zoo_ar.errors import ZooError
from zoo_tools.launch import add_launch_options, launch_alone

NAMES = (
    *("rate", "start_offset", "loop", "duration", "clock", "recorded_results", "wait_for"),
    *("image_topic", "right_topic", "pose_topic", "calibration", "layout", "namespace", "network"),
)


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="A bag's folder or file.")
    add_launch_options(parser, NAMES)


def run(options: Namespace) -> int:
    from zoo_ar.bags.choice import NONE, choose
    from zoo_ar.bags.reader import Bag

    given = vars(options) | {"source": options.bag.absolute()}
    with closing(Bag(options.bag)) as bag:
        try:
            choose(bag, given.get("image_topic", ""))
        except ZooError as error:
            if "image_topic" in given:
                raise
            print(f"playing the topics only under their recorded names: {error}", file=sys.stderr)
            given["image_topic"] = NONE
    return launch_alone("hmd_driver", given)
