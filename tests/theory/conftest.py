import numpy as np
import pytest

import symcurv as sc


@pytest.fixture(scope="session")
def random_problem():
    """A network of random depth, activation and biases on random data, and a random point."""

    def build(seed, output="linear", sigma=False, weight_decay=0, outputs=1, loss="squares"):
        rng = np.random.default_rng(seed)
        sizes = [*rng.integers(1, 4, rng.integers(1, 4)).tolist(), int(rng.integers(2, 5)), outputs]
        activation = str(rng.choice(["logistic", "tanh", "softplus", "sin"]))
        network = sc.MLP(sizes, activation, output, bias=(rng.random(len(sizes) - 1) < 0.7).tolist())
        x, y = rng.normal(size=(12, sizes[0])), rng.normal(size=(12, outputs))
        if loss == "cross_entropy":
            y = rng.integers(max(outputs, 2), size=12)
        scales = rng.uniform(0.5, 2, y.shape) if sigma else None
        problem = sc.Problem(network, x, y, scales, weight_decay, loss=loss)
        return problem, rng.normal(size=len(network.parameters))

    return build
