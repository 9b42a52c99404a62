"""Results have the same bits however the work is spread."""

import sys

import joblib
import pytest

from symcurv.numerics._runs import Runs, Variant, descend
from symcurv.reports.experiments import Settings
from symcurv.theory import examples


def final_weights(jobs):
    data = examples.data_1(seed=0)
    batches = [Runs(data.problem, data.starts(3), Variant(method), 20) for method in ("evd3", "bp", "bpq")]
    shares = []
    found = descend(Settings(jobs=jobs, advance=shares.append), batches)
    assert sum(shares) == pytest.approx(1)
    return [run.theta.tolist() for runs in found for run in runs]


def test_two_workers():
    assert final_weights(2) == final_weights(1)


def test_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            spread = final_weights(-1)
        assert any(client.run(lambda: "symcurv.numerics._runs" in sys.modules).values())
    assert spread == final_weights(1)
