"""Recover a body's joint angles from calibrated silhouettes, and draw the fit."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from zoo_tools.commands import add_settings, read_settings
from zoo_tools.fitting.settings import FitSettings


def declare(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    about = "A YAML file that lists each camera and its silhouettes."
    source.add_argument("views", nargs="?", type=Path, metavar="VIEWS", help=about)
    about = "Render a walk from four sides into DIR/demo, and fit that."
    source.add_argument("--demo", action="store_true", help=about)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where results go.")
    parser.add_argument("--overwrite", action="store_true", help="Replace earlier results in DIR.")
    add_settings(parser, FitSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, FitSettings)

    from zoo_tools.fitting.demo import fit_demo
    from zoo_tools.fitting.run import fit

    if options.demo:
        print(fit_demo(options.out, settings, options.overwrite))
    else:
        print(fit(options.views, options.out, settings, options.overwrite))
