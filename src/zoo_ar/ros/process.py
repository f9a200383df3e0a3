"""How a node's process starts and ends. It imports nothing slow before it can take a signal."""

import importlib
import signal
import sys
import threading

from zoo_ar.errors import USER_FAULT, ZooError

stopping = threading.Event()


def run(node_class: str) -> None:
    """Run the ZooNode named as "module:Class" until it finishes or a signal ends it."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    import cv2
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    cv2.setNumThreads(1)  # The nodes are the graph's parallelism.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        module, name = node_class.split(":")
        node = getattr(importlib.import_module(module), name)()
        try:
            node.run()
        finally:
            node.destroy_node()
    except ZooError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(USER_FAULT)
    finally:
        rclpy.shutdown()
