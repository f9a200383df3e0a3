"""The `train` extra, which only training and the DETR peer need."""

from importlib.util import find_spec

from zoo_ar.errors import ZooError


def require_pytorch(what: str) -> None:
    if not all(map(find_spec, ("torch", "timm", "transformers", "onnx"))):
        raise ZooError(f"{what} needs PyTorch: run pip install '.[train]' in zoo_ar's folder")
