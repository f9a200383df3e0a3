"""The zoo-ar command. A subcommand imports what is slow only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence

from zoo_ar.errors import USER_FAULT, ZooError
from zoo_tools.commands import analyze, calibrate, launch, train

COMMANDS = (launch, analyze, calibrate, train)
INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="zoo-ar", description="Finds animals, names them and recognises what they are doing."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.declare(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(words)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        return int(options.run(options) or 0)
    except ZooError as error:
        print(f"error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"error: {error.filename or 'a file'}: {error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return INTERRUPTED
    return USER_FAULT
