"""Measure recognition on a data folder, or score a file of results against ground truth."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_tools.commands import add_settings, read_settings
from zoo_tools.evaluation.settings import QUICK, BagResultsSettings, EvaluateSettings


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="?", type=Path, metavar="DATA", help="Holds photos/, species/ and clips/.")
    add("--results", type=Path, metavar="FILE", help="A detections.csv, MOT file or bag.")
    add("--truth", type=Path, metavar="FILE", help="The ground truth, in any of those forms.")
    add("--out", type=Path, metavar="DIR", help="Where the table, JSON and plots go.")
    add("--overwrite", action="store_true", help="Replace earlier results in DIR.")
    short = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in QUICK.items())
    add("--quick", action="store_true", help=f"Short for {short}.")
    add_settings(parser, EvaluateSettings)
    add_settings(parser, BagResultsSettings)
    add_settings(parser, CascadeSettings)


def run(options: Namespace) -> None:
    if options.quick:
        options = Namespace(**{**QUICK, **vars(options)})
    settings = (read_settings(options, CascadeSettings), read_settings(options, EvaluateSettings))
    files = [path for path in (options.results, options.truth) if path]
    if len(files) != (0 if options.data or settings[1].only == ("sim",) else 2):
        raise ZooError("give either a DATA folder, or both --results and --truth")

    from zoo_tools.evaluation import output
    from zoo_tools.evaluation.bench import Bench
    from zoo_tools.evaluation.comparison import compare
    from zoo_tools.evaluation.run import evaluate
    from zoo_tools.evaluation.tracks import read_tracks

    if options.out:
        output.prepare(options.out, options.overwrite)
    if files:
        results = read_tracks(options.results, read_settings(options, BagResultsSettings))
        report = compare(results, read_tracks(options.truth), options.results)
    else:
        report = evaluate(Bench(options.data or Path(), *settings))
    print(report.table(), end="", flush=True)
    if options.out:
        output.write(report, options.out, options.data)
        print(f"\nWritten to {options.out}. mismatches.csv lists the errors, worst first.")
