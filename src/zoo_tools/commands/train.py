"""Train the models from a data folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from zoo_tools.commands import add_settings, read_settings
from zoo_tools.train.settings import TrainSettings


def declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="Holds photos/, species/ and clips/."
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="A new model folder."
    )
    add_settings(parser, TrainSettings)


def run(options: Namespace) -> None:
    from zoo_tools.train.stages import train

    train(options.data, options.out, read_settings(options, TrainSettings))
