"""Start the live graph, with the arguments of hmd.launch.py."""

import textwrap
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from zoo_ar.settings import describe
from zoo_tools.graph import ARGUMENTS
from zoo_tools.launch import launch


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*", metavar="name:=value")
    parser.formatter_class = RawDescriptionHelpFormatter
    parser.epilog = "names:\n" + "\n".join(
        textwrap.fill(f"  {name:20} {describe(entry)}", 96, subsequent_indent=" " * 23)
        for name, entry in ARGUMENTS.items()
    )


def run(options: Namespace) -> int:
    return launch(options.arguments)
