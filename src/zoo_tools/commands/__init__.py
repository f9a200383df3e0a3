"""One module for each subcommand: `declare` adds its options and `run` carries it out."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from dataclasses import fields

from zoo_ar.settings import Settings, describe, parse


def add_settings(parser: ArgumentParser, kind: type) -> None:
    """An option for each setting of a dataclass."""
    for entry in fields(kind):
        parser.add_argument(
            f"--{entry.name.replace('_', '-')}", default=SUPPRESS, help=describe(entry)
        )


def read_settings(options: Namespace, kind: type[Settings]) -> Settings:
    names = {entry.name for entry in fields(kind)}  # type: ignore[arg-type]
    return parse(kind, {name: value for name, value in vars(options).items() if name in names})
