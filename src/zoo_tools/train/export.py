"""Writes a PyTorch network as a compact ONNX file."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper


def export_onnx(network: torch.nn.Module, path: Path) -> None:
    """Export a network over 1 x height x width x 3 bytes, with its weights stored as float16."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracing exporter announces its own retirement.
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 224, 224, 3, dtype=torch.uint8),),
            buffer,
            input_names=["image"],
            dynamic_axes={"image": {1: "height", 2: "width"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for tensor in model.graph.initializer:
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.size > 1024:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    onnx.save(model, path)
