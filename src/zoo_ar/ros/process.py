"""How a node's process starts and ends. It imports nothing slow before it can take a signal."""

import importlib
import signal
import sys
import threading

from zoo_ar.errors import USER_FAULT, ZooError
from zoo_ar.ros.shared_memory import sweep

stopping = threading.Event()


def run(node_class: str) -> None:
    """Run the ZooNode named as "module:Class" until it finishes or a signal ends it.

    After SIGTERM it tidies up and then dies of that signal, so a launcher knows it was killed.
    """
    signals = []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    sweep()
    import cv2
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from zoo_ar.ros.dds import fitted_profile

    cv2.setNumThreads(1)  # The nodes are the graph's parallelism.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        module, name = node_class.split(":")
        kind = getattr(importlib.import_module(module), name)
        with fitted_profile():
            node = kind()
        try:
            node.run()
        finally:
            node.destroy_node()
    except ZooError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(USER_FAULT)
    finally:
        rclpy.shutdown()
        sweep()
    if signals[:1] == [signal.SIGTERM]:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
