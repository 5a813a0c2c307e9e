"""Linear layers with 8-bit arithmetic on ONNX Runtime, which is three times as fast on a processor."""

from __future__ import annotations

import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard
from torch import Tensor, nn

# Transformers have a few huge activations, which would leave the rest no precision. Inputs and weights are
# both rotated in blocks of this size, which spreads those out and leaves their product as it was.
BLOCK = 64
# Weights get 7 bits, since sums of 8 overflow on processors that have AVX2 without VNNI.
WEIGHT_LEVELS, INPUT_LEVELS = 63, 127
_ROTATION = torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)


class QuantizedLinear(nn.Module):
    """Each row has its own scale, so its result does not depend on the others. It runs on the calling thread."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        rotated = (weight.detach().float().reshape(-1, BLOCK) @ _ROTATION).view(weight.shape)
        scales = rotated.abs().amax(1).clamp(min=1e-12) / WEIGHT_LEVELS
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach().float()
        constants = {
            "weight": rotated.div_(scales[:, None]).round_().to(torch.int8).T.contiguous(),
            "scales": scales,
            "rotation": _ROTATION,
            "blocks": torch.tensor([-1, BLOCK]),
            "rows": torch.tensor([-1, weight.shape[1]]),
            "levels": torch.tensor(float(INPUT_LEVELS)),
            "tiny": torch.tensor(1e-20),
            "one": torch.tensor(1.0),
            "zero_point": torch.tensor(128, dtype=torch.uint8),
        }
        graph = helper.make_graph(
            _NODES,
            "linear",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, None)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("product", "step")],
            [numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()],
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Each of a hundred layers would otherwise keep buffers of its own.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString(),
            options,
            providers=["CPUExecutionProvider"],
        )
        self._session._model_bytes = None  # a second copy of the weights, kept only for changing providers

    def forward(self, states: Tensor) -> Tensor:
        outputs = self._session.run(None, {"input": states.detach().contiguous().numpy()})
        product, step = map(torch.from_numpy, outputs)
        return torch.addcmul(self._bias, product, step[:, None], out=product).view(*states.shape[:-1], -1)


def quantize(model: nn.Module) -> None:
    """In place, for inference. What is not a linear layer or an embedding becomes float32."""
    for name, child in model.named_children():
        if isinstance(child, nn.Linear) and child.in_features % BLOCK == 0:
            setattr(model, name, QuantizedLinear(child.weight, child.bias))
        elif isinstance(child, nn.Embedding):
            child.register_forward_hook(lambda _module, _tokens, vectors: vectors.float())
        elif list(child.children()):
            quantize(child)
        else:
            child.float()


# Each pass over the states costs a tenth of the product, so there are as few as can be.
_NODES = [
    helper.make_node("Reshape", ["input", "blocks"], ["in_blocks"]),
    helper.make_node("MatMul", ["in_blocks", "rotation"], ["rotated_blocks"]),
    helper.make_node("Reshape", ["rotated_blocks", "rows"], ["rotated"]),
    helper.make_node("ReduceMax", ["rotated"], ["highest"], axes=[1], keepdims=0),
    helper.make_node("ReduceMin", ["rotated"], ["lowest"], axes=[1], keepdims=0),
    helper.make_node("Neg", ["lowest"], ["depth"]),
    helper.make_node("Max", ["highest", "depth", "tiny"], ["span"]),
    helper.make_node("Div", ["span", "levels"], ["step"]),
    helper.make_node("Shape", ["step"], ["count"]),
    helper.make_node("Expand", ["zero_point", "count"], ["zero_points"]),
    helper.make_node("QuantizeLinear", ["rotated", "step", "zero_points"], ["bytes"], axis=0),
    helper.make_node(
        "MatMulIntegerToFloat",
        ["bytes", "weight", "one", "scales", "zero_point"],
        ["product"],
        domain="com.microsoft",
    ),
]
