"""A network that is brought in computes what the original did, or is refused."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline

import symcurv as sc

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X = np.random.default_rng(0).normal(size=(30, 3))
LABELS = np.arange(30) % 3


def trained(kind, y, hidden=(4, 2), activation="tanh", **options):
    return kind(hidden_layer_sizes=hidden, activation=activation, max_iter=5, random_state=0, **options).fit(
        X, y
    )


@pytest.mark.parametrize("activation", ["tanh", "logistic", "identity", "relu"])
@pytest.mark.parametrize("y", [X[:, 0], X[:, :2]], ids=["one output", "two"])
def test_a_regressor(activation, y):
    net, theta = sc.MLP.from_sklearn(estimator := trained(MLPRegressor, y, activation=activation))
    assert net(X, theta) == pytest.approx(estimator.predict(X), rel=1e-12)


def test_a_regressor_of_counts():
    net, theta = sc.MLP.from_sklearn(estimator := trained(MLPRegressor, LABELS, loss="poisson"))
    assert net(X, theta) == pytest.approx(estimator.predict(X), rel=1e-12)


def test_the_activation_does_not_matter_without_a_hidden_layer():
    net, theta = sc.MLP.from_sklearn(estimator := trained(MLPRegressor, LABELS, (), "relu"))
    assert net(X, theta) == pytest.approx(estimator.predict(X), rel=1e-12)


@pytest.mark.parametrize("y", [LABELS, LABELS % 2], ids=["three classes", "two"])
def test_a_classifier_has_the_same_probabilities_and_loss(y):
    net, theta = sc.MLP.from_sklearn(estimator := trained(MLPClassifier, y, solver="lbfgs", alpha=0.3))
    logits, expected = net(X, theta), estimator.predict_proba(X)
    assert (softmax(logits, 1) if y.max() > 1 else np.c_[expit(-logits), expit(logits)]) == pytest.approx(
        expected
    )
    problem = sc.Problem(net, X, y, weight_decay=dict.fromkeys(net.links, 0.3), loss="cross_entropy")
    assert problem.loss(theta) == pytest.approx(len(X) * estimator.loss_)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (MLPClassifier, "fit it first"),
        (lambda: make_pipeline(MLPClassifier()), r"pipeline\[-1\]"),
        (lambda: "net", "got str"),
    ],
)
def test_what_sklearn_gives_may_be_refused(estimator, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.MLP.from_sklearn(estimator())


def test_weights_must_be_finite():
    estimator = trained(MLPRegressor, LABELS)
    estimator.coefs_[-1][1] = np.nan
    with pytest.raises(sc.InputError, match="p2 is not finite"):
        sc.MLP.from_sklearn(estimator)


def test_neither_library_is_imported():
    script = """
import sys, pytest, symcurv as sc
for read in (sc.MLP.from_sklearn, sc.MLP.from_torch):
    pytest.raises(sc.InputError, read, None)
assert not {"sklearn", "torch"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def built(torch, layers):
    torch.manual_seed(0)
    return eval(f"Sequential({layers})", vars(torch.nn).copy())


SMOOTH = ["Tanh()", "Sigmoid()", "SiLU()", "Mish()", "LogSigmoid()", "Tanhshrink()", "GELU()", "GELU('tanh')"]
KINKED = [
    "ReLU()",
    "LeakyReLU()",
    "LeakyReLU(2.0)",
    "ReLU6()",
    "Hardtanh(-0.2,0.3)",
    "Hardswish()",
    "Softsign()",
]


@pytest.mark.parametrize(
    "layers",
    [
        *(f"Linear(3, 4), {f}, Linear(4, 2, bias=False), {f}, Linear(2, 3)" for f in SMOOTH + KINKED),
        "Flatten(), Sequential(Linear(3, 2), Softplus(2.5)), Dropout(), Linear(2, 1), Identity(), Sigmoid()",
        "Linear(3, 2, bias=False), Linear(2, 2)",
        "Linear(3, 2), setattr(capped := ReLU6(), 'max_val', 0.1) or capped",
        "Linear(3, 2), (shared := Softplus()), Linear(2, 2), shared, Linear(2, 2), shared",
    ],
)
def test_a_sequential_has_the_same_outputs_and_gradient(torch, layers):
    sequential = built(torch, layers).eval()
    net, theta = sc.MLP.from_torch(sequential)
    outputs = sequential.double()(torch.tensor(X))
    assert net(X, theta).ravel() == pytest.approx(outputs.detach().numpy().ravel(), rel=1e-10)
    (outputs.square().sum() / 2).backward()
    for weights in sequential.parameters():
        weights.data = weights.grad
    gradient = sc.Problem(net, X, np.zeros(outputs.shape)).gradient(theta)
    assert gradient == pytest.approx(sc.MLP.from_torch(sequential)[1], rel=1e-9)


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ("Linear(3, 2), Sequential(RReLU()), Linear(2, 1)", r"layer \[1\]\[0\] \(RReLU\) cannot be.*GELU"),
        ("Linear(3, 2), Softplus(threshold=1)", "not smooth"),
        ("Linear(3, 2), BatchNorm1d(2)", "BatchNorm1d.*cannot be represented"),
        ("Linear(3, 2), Flatten(0)", "cannot be represented"),
        ("Linear(3, 2), Softmax(1)", "leave it off"),
        ("Linear(3, 2), Dropout()", "eval"),
        ("Linear(3, 2), Tanh(), Linear(2, 2), SiLU(), Linear(2, 1)", "one activation"),
        ("Linear(3, 2), Tanh(), Linear(2, 2), Linear(2, 1)", "one activation"),
        ("Tanh(), Linear(3, 2)", "must follow"),
        ("Linear(3, 2), Tanh(), Tanh()", "must follow"),
        ("Linear(3, 2), Linear(3, 2)", "takes 3 inputs"),
        ("(shared := Linear(3, 3)), Tanh(), shared", "shares its weights"),
        ("type('Linear', (Linear,), {})(3, 2)", "code of its own"),
        ("utils.parametrizations.weight_norm(Linear(3, 2))", "code of its own"),
        ("type('Twice', (Sequential,), {'__call__': lambda *_: 2})(Linear(3, 2))", "code of its own"),
        ("Linear(3, 2), setattr(patched := Tanh(), 'forward', abs) or patched", "code of its own"),
        ("utils.spectral_norm(Linear(3, 2))", "hook"),
        ("Linear(3, 2, device='meta')", "real weights"),
        ("", "no Linear"),
    ],
)
def test_a_layer_that_cannot_be_represented_is_refused(torch, layers, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.MLP.from_torch(built(torch, layers))


def test_a_hook_on_all_modules_is_refused(torch):
    hook = torch.nn.modules.module.register_module_forward_hook(lambda _, __, output: 2 * output)
    with hook, pytest.raises(sc.InputError, match="hook"):
        sc.MLP.from_torch(built(torch, "Linear(3, 2)"))
