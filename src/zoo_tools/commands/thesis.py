"""Train the 2011 thesis's models, or repeat its experiments."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from zoo_ar.errors import ZooError
from zoo_tools.commands import add_settings, read_settings
from zoo_tools.thesis.settings import ExperimentSettings, ThesisTraining


def declare(parser: ArgumentParser) -> None:
    tasks = parser.add_subparsers(required=True, dest="task", metavar="TASK")
    for name, kind, about, out in (
        ("train", ThesisTraining, "Train both stages.", "The model folder that gets thesis/."),
        ("experiments", ExperimentSettings, "Repeat chapters 7 to 9.", "Where the tables go."),
    ):
        task = tasks.add_parser(name, help=about, description=about)
        task.add_argument(
            "data", type=Path, metavar="DATA", help="Holds photos/, clips/, kth/ and weizmann/."
        )
        task.add_argument("--out", type=Path, required=True, metavar="DIR", help=out)
        add_settings(task, kind)


def run(options: Namespace) -> None:
    import cv2

    from cascade_node.thesis.models import FOLDER, save_thesis
    from zoo_tools.thesis.experiments import run_experiments
    from zoo_tools.thesis.train import fit_thesis

    cv2.setNumThreads(1)  # On pictures this small, more threads only wait for each other.
    data, out = options.data, options.out
    if options.task == "experiments":
        run_experiments(data, out, read_settings(options, ExperimentSettings))
    elif (out / FOLDER).exists():
        raise ZooError(f"{out / FOLDER} exists already; choose another folder")
    else:
        save_thesis(out, fit_thesis(data, read_settings(options, ThesisTraining)))
        print(f"The models are in {out}. Use them with recipe:=thesis models:={out}.")
