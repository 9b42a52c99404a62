"""Reading a trained network from scikit-learn or PyTorch. Neither is imported: the user has done that."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from symcurv.arithmetic import Array
from symcurv.errors import InputError

_SKLEARN = {"identity": "linear", "logistic": "logistic", "tanh": "tanh", "relu": "relu"}
_TORCH = {
    "ReLU": "relu",
    "Hardswish": "u*clip(u + 3, 0, 6)/6",
    "Softsign": "u/(1 + abs(u))",
    "Tanh": "tanh",
    "Sigmoid": "logistic",
    "SiLU": "u*logistic(u)",
    "Mish": "u*tanh(softplus(u))",
    "LogSigmoid": "-softplus(-u)",
    "Tanhshrink": "u - tanh(u)",
}
_GELU = {"none": "u*(1 + erf(u/sqrt(2)))/2", "tanh": "u*(1 + tanh(sqrt(2/pi)*(u + 0.044715*u^3)))/2"}
SOFTPLUS_THRESHOLD = 20  # PyTorch's default. Past it PyTorch returns u, which is off by 2e-9 at most.


class Trained(NamedTuple):
    """The layers run from the input side."""

    links: list[Array]  # (nodes, sources)
    biases: list[Array | None]
    activation: str
    output: str


def read_sklearn(estimator: Any) -> Trained:
    module = sys.modules.get("sklearn.neural_network")
    if module is None or not isinstance(estimator, module.MLPRegressor | module.MLPClassifier):
        advice = ". Give its last step, pipeline[-1], and transform x with pipeline[:-1]"
        raise InputError(
            f"from_sklearn takes an MLPRegressor or MLPClassifier; got {type(estimator).__name__}"
            + advice * hasattr(estimator, "steps")
        )
    if not hasattr(estimator, "coefs_"):
        raise InputError(f"the {type(estimator).__name__} has no weights yet; fit it first")
    links = [np.array(weights, float).T for weights in estimator.coefs_]
    activation = estimator.activation if len(links) > 1 else "identity"
    output = "exp" if estimator.out_activation_ == "exp" else "linear"  # a classifier's are logits
    return Trained(
        links, [np.array(bias, float) for bias in estimator.intercepts_], _SKLEARN[activation], output
    )


def read_torch(sequential: Any) -> Trained:
    nn = sys.modules.get("torch.nn")
    if nn is None or not isinstance(sequential, nn.Module):
        raise InputError(f"from_torch takes a torch.nn.Sequential; got {type(sequential).__name__}")
    linear: list[Any] = []
    functions: list[str] = []  # after each of them
    for name, layer in _layers(nn, sequential, ""):
        if type(layer) is nn.Linear:
            _check_linear(name, layer, linear)
            linear.append(layer)
            functions.append("linear")
        elif (function := _function(name, layer)) != "linear":
            if functions[-1:] != ["linear"]:
                raise InputError(f"{name} cannot be represented: an activation must follow a Linear layer")
            functions[-1] = function
    if not linear:
        raise InputError("the network has no Linear layer")
    *hidden, output = functions
    if len(distinct := dict.fromkeys(hidden)) > 1:
        raise InputError(f"an MLP's hidden layers have one activation, but these have {', '.join(distinct)}")
    biases = [None if layer.bias is None else _floats(layer.bias) for layer in linear]
    return Trained([_floats(layer.weight) for layer in linear], biases, next(iter(hidden), "linear"), output)


def _layers(nn: Any, module: Any, place: str) -> Iterator[tuple[str, Any]]:
    """PyTorch's own layers, in order. Any other code might compute anything."""
    kind = type(module)
    name = f"layer {place} ({kind.__name__})" if place else kind.__name__
    everywhere = nn.modules.module._global_forward_hooks or nn.modules.module._global_forward_pre_hooks
    if module._forward_hooks or module._forward_pre_hooks or everywhere:
        raise InputError(f"{name} has a hook, which may change what it computes; remove it")
    is_intact = "forward" not in vars(module) and kind.__call__ is nn.Module.__call__
    if is_intact and kind.forward is nn.Sequential.forward:
        for index, layer in enumerate(module):
            yield from _layers(nn, layer, f"{place}[{index}]")
    elif is_intact and kind is getattr(nn, kind.__name__, None):
        yield name, module
    else:
        raise InputError(f"{name} has code of its own, which cannot be read; put its layers in a Sequential")


def _check_linear(name: str, layer: Any, earlier: list[Any]) -> None:
    if earlier and (given := len(earlier[-1].weight)) != (taken := layer.weight.shape[1]):
        raise InputError(f"{name} takes {taken} inputs, but the layer before it has {given} outputs")
    if {id(weights) for other in earlier for weights in other.parameters()} & {*map(id, layer.parameters())}:
        raise InputError(f"{name} shares its weights with another; copy it, and tie them with `substitute`")
    if any(weights.is_complex() or weights.is_meta for weights in layer.parameters()):
        raise InputError(f"{name} must hold real weights")


def _function(name: str, layer: Any) -> str:
    match kind := type(layer).__name__:
        case "Identity":
            return "linear"
        case "Flatten" if layer.start_dim in (1, -1):  # which leaves rows of inputs as they are
            return "linear"
        case "Dropout" if layer.training and layer.p:
            raise InputError(f"{name} is random while it trains; call .eval() on the network first")
        case "Dropout":
            return "linear"
        case "GELU":
            return _GELU[layer.approximate]
        case "Softplus" if layer.threshold >= SOFTPLUS_THRESHOLD:
            return "softplus" if layer.beta == 1 else f"softplus(({layer.beta})*u)/({layer.beta})"
        case "Softplus":
            raise InputError(f"{name} is not smooth: it jumps at its threshold, so leave that at the default")
        case "LeakyReLU":
            slope = layer.negative_slope
            return f"{'max' if slope < 1 else 'min'}(u, ({slope})*u)"
        case "Hardtanh" | "ReLU6":
            return f"clip(u, {layer.min_val}, {layer.max_val})"
        case "Softmax" | "LogSoftmax":
            raise InputError(f'{name} is part of loss="cross_entropy", which takes logits; leave it off')
    if kind not in _TORCH:
        known = ", ".join(["Linear", *_TORCH, "LeakyReLU", "ReLU6", "Hardtanh", "GELU", "Softplus"])
        raise InputError(f"{name} cannot be represented; an MLP is made of {known}")
    return _TORCH[kind]


def _floats(tensor: Any) -> Array:
    return np.array(tensor.detach().cpu().double().numpy())
