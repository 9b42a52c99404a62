"""The same bits from any number of workers, and no worker left behind."""

import os
import signal
import subprocess
import sys

import joblib
import mpmath
import numpy as np
import pytest
import sympy
from threadpoolctl import threadpool_info

import symcurv as sc

X = np.linspace(-2, 2, 30)
MODELS = {"network": lambda: sc.MLP([1, 2, 1]), "formula": lambda: sc.Model("a*tanh(k*x + c) + d*x^2", ["x"])}


def run(model="network", method="evd3", **options):
    problem = sc.Problem(MODELS[model](), X, np.sin(X))
    starts = np.random.default_rng(0).uniform(-1, 1, (7, len(problem.parameters)))
    fits = sc.multistart(problem, starts, method=method, max_sweeps=25, **options)
    return [(fit.theta.tobytes(), fit.trace.loss.tobytes(), fit.stop) for fit in fits]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("method", ["evd3", "bpq", "trust-eigen"])
def test_results_do_not_depend_on_jobs(model, method):
    assert run(model, method, jobs=2) == run(model, method)


@pytest.mark.parametrize("backend", ["threading", "sequential"])
def test_joblibs_configuration_is_honoured_and_blas_is_left_as_it_was(backend):
    serial, before = run(), threadpool_info()
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert run(jobs=None) == serial
    assert threadpool_info() == before


@pytest.mark.parametrize("jobs", [1, 2])
def test_progress_counts_up_to_the_total(jobs):
    calls = []
    run(jobs=jobs, progress=lambda *call: calls.append(call))
    assert len(calls) > 1 and calls == sorted(set(calls)) and calls[-1] == (7, 7)


def test_a_seed_repeats_a_run_without_a_start():
    problem = sc.Problem(MODELS["network"](), X, np.sin(X))
    first, again, other = (sc.fit(problem, method="lm", seed=seed, max_sweeps=3).loss for seed in (1, 1, 2))
    assert first == again != other


def test_a_dask_cluster_gives_the_serial_results():
    distributed = pytest.importorskip("distributed")
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            spread = run(jobs=-1)
        assert any(client.run(lambda: "symcurv.solvers.loop" in sys.modules).values())
    assert spread == run()


INTERRUPTED = """
import multiprocessing, signal, sys, time
import symcurv as sc

signal.signal(signal.SIGINT, signal.default_int_handler)
valley = sc.Objective("1e12*(y - x^2)^2 + (1 - x)^2", parameters=["x", "y"])

def report(finished, total):
    print(*(worker.pid for worker in multiprocessing.active_children()), flush=True)
    time.sleep(float(sys.argv[1]))

try:
    sc.multistart(valley, [[1, 1], [-1, 1]], jobs=2, method="cd", max_sweeps=10**9, progress=report)
except KeyboardInterrupt:
    print(len(multiprocessing.active_children()), "workers left")
"""


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("pause", ["0", "50"], ids=["while waiting", "while reporting progress"])
def test_ctrl_c_ends_the_workers(pause):
    command = [sys.executable, "-c", INTERRUPTED, pause]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            workers = (
                process.stdout.readline().split()
            )  # the first start is done, and the second never will be
            process.send_signal(signal.SIGINT)
            output = process.communicate(timeout=60)[0]
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert len(workers) == 2
    assert output == "0 workers left\n"


@pytest.mark.parametrize("matrix", [sympy.Matrix, mpmath.matrix])
def test_starts_may_be_a_matrix(matrix):
    fits = sc.multistart(sc.Objective("(a^2 - 1)^2 + b^2"), matrix([[-2, 1], [2, 1]]))
    assert [fit.theta[0] for fit in fits] == pytest.approx([-1, 1])
