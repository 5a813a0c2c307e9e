import pytest
import torch

from aeq_metric.runtime.quantized import QuantizedLinear


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return torch.nn.Linear(256, 96).requires_grad_(False)


def test_it_equals_the_stock_layer_even_beside_a_huge_activation(layer):
    states = torch.randn(2, 5, 256)
    states[..., 3] = 40
    expected = layer(states)
    assert (QuantizedLinear(layer.weight, layer.bias)(states) - expected).norm() < 0.02 * expected.norm()


def test_a_rows_result_does_not_depend_on_the_other_rows(layer):
    quantized, row = QuantizedLinear(layer.weight), torch.randn(1, 256)
    beside = quantized(torch.cat([row, 1000 * torch.randn(1, 256), torch.zeros(1, 256)]))
    torch.testing.assert_close(beside[:1], quantized(row))
    assert not beside[2].any()
