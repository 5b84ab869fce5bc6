"""Convert Resemblyzer's voice encoder into the ONNX file that Rhapsody ships.

    pip download --no-deps resemblyzer==0.1.4
    uv run --with onnx python training/convert_voice_encoder.py Resemblyzer-0.1.4-py3-none-any.whl

That package cannot be a dependency: one of its own has no wheels.
"""

import argparse
import io
import zipfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

_DESTINATION = Path(__file__).parents[1] / "rhapsody_dataset/speech/speakers/shipped/voice_encoder.onnx"
_LAYERS, _WIDTH, _BANDS = 3, 256, 40
# PyTorch stacks an LSTM's gates as input, forget, cell, output. ONNX wants input, output, forget, cell.
_GATE_ORDER = [0, 3, 1, 2]


def read_weights(wheel: Path) -> dict[str, np.ndarray]:
    """Return the encoder's weights, without the optimizer's state that lies beside them."""
    with zipfile.ZipFile(wheel) as archive:
        checkpoint = torch.load(io.BytesIO(archive.read("resemblyzer/pretrained.pt")), "cpu", weights_only=True)
    return {name: tensor.numpy() for name, tensor in checkpoint["model_state"].items()}


def as_onnx(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    """Return a model from `mels` (frames, windows, 40) to `embeddings` (windows, 256), which are not yet scaled."""

    def gates(name: str) -> np.ndarray:
        parts = np.split(weights[f"lstm.{name}"], len(_GATE_ORDER))
        return np.concatenate([parts[gate] for gate in _GATE_ORDER])[None]

    constants = {"axis_0": np.array([0]), "axis_1": np.array([1])}
    nodes, sequence = [], "mels"
    for layer in range(_LAYERS):
        constants[f"W{layer}"], constants[f"R{layer}"] = gates(f"weight_ih_l{layer}"), gates(f"weight_hh_l{layer}")
        constants[f"B{layer}"] = np.concatenate([gates(f"bias_ih_l{layer}"), gates(f"bias_hh_l{layer}")], axis=1)
        inputs, outputs = [sequence, f"W{layer}", f"R{layer}", f"B{layer}"], [f"states{layer}", f"last{layer}"]
        nodes.append(helper.make_node("LSTM", inputs, outputs, f"layer{layer}", hidden_size=_WIDTH))
        if layer < _LAYERS - 1:
            sequence = f"sequence{layer}"
            nodes.append(helper.make_node("Squeeze", [f"states{layer}", "axis_1"], [sequence]))
    constants["weight"], constants["bias"] = weights["linear.weight"], weights["linear.bias"]
    nodes += [
        helper.make_node("Squeeze", [f"last{_LAYERS - 1}", "axis_0"], ["last"]),
        helper.make_node("Gemm", ["last", "weight", "bias"], ["projected"], transB=1),
        helper.make_node("Relu", ["projected"], ["embeddings"]),
    ]
    graph = helper.make_graph(
        nodes,
        "voice_encoder",
        [helper.make_tensor_value_info("mels", TensorProto.FLOAT, ["frames", "windows", _BANDS])],
        [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, ["windows", _WIDTH])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def main() -> None:
    """Write the model, with all but its first layer in 8 bits."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path, help="Resemblyzer's wheel")
    model = as_onnx(read_weights(parser.parse_args().wheel))
    # The first layer reads powers that span 100 dB. In 8 bits, its vectors have a cosine of 0.5 to the original's.
    quantize_dynamic(
        model,
        _DESTINATION,
        op_types_to_quantize=["LSTM"],
        nodes_to_exclude=["layer0"],
        per_channel=True,
        reduce_range=True,  # sums cannot overflow, on processors without VNNI
        weight_type=QuantType.QInt8,
    )


if __name__ == "__main__":
    main()
