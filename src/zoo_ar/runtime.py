"""How networks are run."""

from dataclasses import dataclass

from zoo_ar.settings import setting


@dataclass(frozen=True)
class RuntimeSettings:
    device: str = setting("CPU", "OpenVINO's device. GPU is Intel's integrated one.")
    precision: str = setting(
        "auto", "auto uses 16 bits where the device computes them faster.", choices=("auto", "f32")
    )
    threads: int = setting(1, "Threads for each network on the CPU.", within=(1, 64))
