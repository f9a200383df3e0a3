"""Tell who is down under a fixed camera, or fit a body to silhouettes."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from posture_node.settings import ClassifierSettings, PostureSettings
from zoo_ar.errors import ZooError
from zoo_tools.commands import add_settings, read_settings
from zoo_tools.fitting import command as fit
from zoo_tools.posture.settings import PostureExperiments, PostureTraining


def declare(parser: ArgumentParser) -> None:
    tasks = parser.add_subparsers(required=True, metavar="TASK")
    parsers = {}
    for name, work in (
        ("analyze", _analyze),
        ("classify", _classify),
        ("calibrate", _calibrate),
        ("train", _train),
        ("experiments", _experiments),
        ("fit", fit.run),
    ):
        about = fit.__doc__ if name == "fit" else work.__doc__
        parsers[name] = tasks.add_parser(name, help=about, description=about)
        parsers[name].set_defaults(work=work)
    fit.declare(parsers["fit"])

    add = parsers["analyze"].add_argument
    add("videos", nargs="+", type=Path, metavar="VIDEO", help="A video or a folder of frames.")
    add("--video", action="store_true", help="Also write an annotated video.")
    add("--fps", type=float, default=30.0, help="Frames a second of a folder. Default: 30.")
    add = parsers["classify"].add_argument
    add("pictures", nargs="+", type=Path, metavar="PICTURE", help="One subject, white on black.")
    add = parsers["calibrate"].add_argument
    add("picture", type=Path, metavar="PICTURE", help="A picture from the mounted camera.")
    about = "A CSV file of x, y, z in metres and u, v in pixels. Without u and v, you click them."
    add("landmarks", nargs="?", type=Path, metavar="LANDMARKS", help=about)
    add("--lens", type=Path, metavar="DIR", help="The lens, from zoo-ar calibrate.")
    add("--height", type=float, help="In place of landmarks: --lens looks down from this height.")
    about = "Holds silhouettes/ and weizmann/. Without it, only synthetic sets are tested."
    parsers["experiments"].add_argument("data", nargs="?", type=Path, metavar="DATA", help=about)

    for name in ("analyze", "calibrate", "train", "experiments"):
        add = parsers[name].add_argument
        add("--out", type=Path, required=True, metavar="DIR", help="Where the results go.")
        if name in ("analyze", "calibrate"):
            add("--overwrite", action="store_true", help="Replace earlier results there.")
    add_settings(parsers["analyze"], PostureSettings)
    add_settings(parsers["classify"], ClassifierSettings)
    add_settings(parsers["train"], PostureTraining)
    add_settings(parsers["experiments"], PostureExperiments)


def run(options: Namespace) -> int | None:
    return options.work(options)


def _analyze(options: Namespace) -> None:
    """Write each subject's posture in a fixed camera's video, and when it was down."""
    from zoo_tools.batch.job import name_of
    from zoo_tools.posture.analyze import analyze

    settings, out = read_settings(options, PostureSettings), options.out
    [(name, count)] = Counter(map(name_of, options.videos)).most_common(1)
    if count > 1:
        raise ZooError(f"{count} videos would write to {out / name}; analyse them apart")
    if not 0 < options.fps <= 1000:
        raise ZooError("--fps must be above 0 and at most 1000")
    for video in options.videos:
        events = analyze(video, out, settings, options.fps, options.video, options.overwrite)
        lines = [
            f"subject {who} is down at {at:.1f} s, until {end:.1f} s" for who, _, at, end in events
        ]
        print(f"{out / name_of(video)}: {'; '.join(lines) or 'nobody is down'}")


def _classify(options: Namespace) -> None:
    """Say whether each of some ready silhouettes stands or lies."""
    from posture_node.classifier import Classifier
    from posture_node.room import Site
    from zoo_ar.images import read_image
    from zoo_tools.posture.masks import read_silhouette

    settings = read_settings(options, ClassifierSettings)
    classifier = Classifier(settings.posture_models, settings.subjects)
    site = Site(settings.calibration, settings.ceiling_height)
    for path in options.pictures:
        lying = classifier.lying(read_silhouette(path), site.room(read_image(path)))
        print(f"{path}: {'lying' if lying > 0.5 else 'standing'} {max(lying, 1 - lying):.2f}")


def _calibrate(options: Namespace) -> None:
    """Place a camera in its room, from landmarks, and draw the floor's grid."""
    from zoo_tools.posture.calibrate import calibrate

    known = (options.lens, options.height)
    print(calibrate(options.picture, options.landmarks, options.out, *known, options.overwrite))


def _train(options: Namespace) -> None:
    """Train the posture networks on synthetic silhouettes."""
    from zoo_tools.posture.train import train

    train(options.out, read_settings(options, PostureTraining))


def _experiments(options: Namespace) -> None:
    """Repeat the paper's tables 2 and 3 and its figure 5, for the CNN and for Zernike moments."""
    from zoo_tools.posture.experiments import run_experiments

    run_experiments(options.data, options.out, read_settings(options, PostureExperiments))
