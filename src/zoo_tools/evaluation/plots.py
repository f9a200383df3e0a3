"""A report's curves and matrices as one picture."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from zoo_ar.values import Array
from zoo_tools.evaluation.report import Confusion, Report

ACROSS = 4


def plot(report: Report, path: Path) -> None:
    panels: list[tuple[str, Callable[[Axes], None]]] = [
        ("Shares and APs, with 95% intervals", partial(_intervals, report)),
        *((key, partial(_curves, curves)) for key, curves in report.curves.items()),
        *((key, partial(_confusion, matrix)) for key, matrix in report.confusions.items()),
        *((key, partial(_reliability, table)) for key, table in report.reliabilities.items()),
    ]
    across, down = min(ACROSS, len(panels)), math.ceil(len(panels) / ACROSS)
    figure = Figure((4.4 * across, 3.8 * down), layout="constrained")
    for index, (title, draw) in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, index)
        axes.set_title(title, fontsize=10)
        draw(axes)
    figure.savefig(path, dpi=100)


def _intervals(report: Report, axes: Axes) -> None:
    """The figures that have a target; all of them if none has."""
    figures = {key: f for key, f in report.figures.items() if f.form in ("share", "number")}
    figures = {key: figure for key, figure in figures.items() if figure.target} or figures
    for row, figure in enumerate(figures.values()):
        colour = {True: "tab:green", False: "tab:red", None: "tab:blue"}[figure.met]
        axes.plot([figure.low, figure.high], [row, row], color=colour)
        axes.plot(figure.value, row, "o", color=colour)
        if figure.target:
            axes.plot(figure.target[1], row, "k|", markersize=12)
    axes.set_yticks(range(len(figures)), list(figures), fontsize=7)
    axes.set(xlim=(-0.03, 1.03), ylim=(len(figures), -1), xlabel="A black tick is a target")


def _curves(curves: dict[str, Array], axes: Axes) -> None:
    for name, points in curves.items():
        axes.plot(*points.T, label=name, drawstyle="steps-pre")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    if len(curves) > 1:
        axes.legend(loc="lower left")


def _confusion(matrix: Confusion, axes: Axes) -> None:
    shares = matrix.counts / np.maximum(matrix.counts.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(matrix.counts):
        share = shares[row, column]
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour, size=8)
    answers, truths = matrix.answers, matrix.truths
    axes.set_xticks(range(len(answers)), answers, rotation=40, ha="right", parse_math=False)
    axes.set_yticks(range(len(truths)), truths, parse_math=False)
    axes.set(xlabel="Reported", ylabel="True")


def _reliability(table: Array, axes: Axes) -> None:
    counts, scores, hits = table[:, table[0] > 0]
    axes.plot([0, 1], [0, 1], "k:", linewidth=1)
    axes.plot(scores / counts, hits / counts)
    axes.scatter(scores / counts, hits / counts, 8 + 300 * counts / counts.sum())
    axes.set(xlabel="Score; a dot's area shows its count", ylabel="Share that is right")
