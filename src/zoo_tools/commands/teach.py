"""Teach a species from about 20 photos, or an action from a few clips."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def declare(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    species = kinds.add_parser("species", help="From a folder of about 20 photos.")
    species.add_argument("name", metavar="NAME", help="A new species, or a known one.")
    species.add_argument("photos", type=Path, metavar="FOLDER", help="Photos of it.")
    action = kinds.add_parser("action", help="From a few clips.")
    action.add_argument("name", metavar="NAME", help="A new action, or a known one.")
    about = "A video in which the largest animal does it, a folder of such, or one with labels.csv."
    action.add_argument("clips", nargs="+", type=Path, metavar="CLIP", help=about)
    about = "Videos of the same animals and places in which they do something else."
    action.add_argument("--others", nargs="+", type=Path, default=[], metavar="CLIP", help=about)
    for kind in (species, action):
        add = kind.add_argument
        add("--out", type=Path, required=True, metavar="DIR", help="The model folder to write.")
        add("--models", default="", metavar="DIR", help="Add to these, not to the shipped models.")
        add("--overwrite", action="store_true", help="Replace the model folder at --out.")


def run(options: Namespace) -> None:
    from cascade_node.models import load_models
    from zoo_tools.teach.actions import teach_action
    from zoo_tools.teach.folder import checked_name, new_models
    from zoo_tools.teach.species import teach_species

    name, models, out = checked_name(options.name), load_models(options.models), options.out
    with new_models(models.folder, out, options.overwrite) as draft:
        if options.kind == "species":
            lines = teach_species(name, options.photos, models, draft)
        else:
            lines = teach_action(name, options.clips, options.others, models, draft)
    print(*lines, f"Use the models with models:={out} or --models {out}.", sep="\n")
