"""Record a running graph into a bag, until Ctrl-C."""

from argparse import ArgumentParser, Namespace

from zoo_tools.launch import add_launch_options, launch_alone

NAMES = (
    *("record_images", "record_storage", "record_topics", "record_duration"),
    *("left_image", "right_image", "namespace", "network", "use_sim_time"),
)


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("record", metavar="DIR", help="A new folder for the bag.")
    add_launch_options(parser, NAMES, without="record_")


def run(options: Namespace) -> int:
    return launch_alone("bag_recorder", vars(options))
