"""Runs an ONNX network on OpenVINO."""

import os
import sys
from pathlib import Path
from typing import Any

from zoo_ar.errors import ZooError
from zoo_ar.runtime import RuntimeSettings
from zoo_ar.values import Array

# OpenVINO reports its use over the network on import, unless this module cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402
from openvino.frontend import FrontEndManager  # noqa: E402

CORE = openvino.Core()


class Network:
    """A network that takes one image: of any size, or of one `shape`, which is faster."""

    def __init__(
        self, path: Path, runtime: RuntimeSettings | None = None, shape: tuple[int, ...] = ()
    ) -> None:
        runtime = runtime or RuntimeSettings()
        device, options = runtime.device.upper(), dict[str, Any]()
        if device == "CPU":
            options = {"INFERENCE_NUM_THREADS": runtime.threads, "ENABLE_CPU_PINNING": False}
        elif not any(name.startswith(device) for name in CORE.available_devices):
            known = ", ".join(CORE.available_devices)
            raise ZooError(f"there is no device '{runtime.device}'; OpenVINO finds {known}")
        # OpenVINO would choose bfloat16 even under a cap on the instruction set, and fail.
        if runtime.precision == "f32" or (device == "CPU" and "ONEDNN_MAX_CPU_ISA" in os.environ):
            options["INFERENCE_PRECISION_HINT"] = "f32"
        reader = FrontEndManager().load_by_framework("onnx")
        try:
            model = reader.convert(reader.load(path))
            if shape:
                model.reshape([1, *shape])
            compiled = CORE.compile_model(model, device, options)
        except Exception:  # OpenVINO's failures share no narrower base.
            raise ZooError(f"{path}: missing, or not a readable ONNX network") from None
        self._request = compiled.create_infer_request()

    def __call__(self, image: Array) -> Array:
        return self._request.infer(image[None], share_inputs=True)[0][0]
