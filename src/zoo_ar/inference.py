"""Runs an ONNX network on OpenVINO."""

import sys
from pathlib import Path

from zoo_ar.errors import ZooError
from zoo_ar.values import Array

# OpenVINO reports its use over the network on import, unless this module cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402


class Network:
    """A network that takes one BGR image of any size."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        options = {
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        try:
            compiled = openvino.Core().compile_model(str(path), "CPU", options)
        except RuntimeError:
            raise ZooError(f"{path}: missing, or not a readable ONNX network") from None
        self._request = compiled.create_infer_request()

    def __call__(self, image: Array) -> Array:
        return self._request.infer(image[None], share_inputs=True)[0][0]
