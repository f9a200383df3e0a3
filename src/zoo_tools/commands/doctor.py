"""Check the libraries, models, OpenGL, ROS and cameras, and say how to mend each."""

from argparse import ArgumentParser, Namespace


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--models", default="", metavar="DIR", help="A model folder, in place of the shipped one.")
    add("--camera", default="", help="Also take one picture from this camera, such as 0.")


def run(options: Namespace) -> int:
    from zoo_tools.doctor import examine

    return examine({"models": [options.models], "cameras": [options.camera]})
