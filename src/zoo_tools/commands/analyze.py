"""Recognise the animals in videos, bags, image folders or photos, and report their behaviour."""

import signal
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import zoo_tools
from zoo_ar.errors import USER_FAULT
from zoo_tools.batch.settings import KINDS
from zoo_tools.commands import add_settings, read_settings


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="Where results go.")
    parser.add_argument("--video", action="store_true", help="Also write an annotated video.")
    parser.add_argument("--stills", action="store_true", help="A folder holds unrelated photos.")
    parser.add_argument("--force", action="store_true", help="Analyse finished inputs again.")
    for kind in KINDS:
        add_settings(parser, kind)


def run(options: Namespace) -> int:
    settings = {name: getattr(options, name) for name in ("video", "stills", "force")}
    for kind in KINDS:
        settings |= asdict(read_settings(options, kind))
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        results = zoo_tools.analyze(options.inputs, options.out, **settings)
    finally:
        signal.signal(signal.SIGTERM, before)
    counts = Counter(result.status for result in results)
    failed = [f"\n  {result.input}" for result in results if result.error]
    if len(results) > 1 or not failed:
        summary = (
            f"{options.out}: {counts['analysed']} analysed, {counts['skipped']} already analysed, "
            f"{len(failed)} failed{':' if failed else '.'}{''.join(failed)}"
        )
        print(summary.encode(errors="backslashreplace").decode())  # A name may not be UTF-8.
    return USER_FAULT if failed else 0
