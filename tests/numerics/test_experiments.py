"""Each experiment against independently known values, and every figure checked for labels."""

import json
from dataclasses import replace

import numpy as np
import pytest

from symcurv.cli.reproduce import discover
from symcurv.numerics import _gori_tesi_ranks, _recovery, evd_bearings, gori_tesi, krylov_overlap, xor_plateau
from symcurv.reports.experiments import Agreement, Settings
from symcurv.reports.reproduction import Report


@pytest.fixture
def run(tmp_path):
    def run_and_save(name, **settings):
        experiment = discover()[name]
        result = experiment.run(Settings(**settings))
        Report([experiment], False, tmp_path).add(experiment, result)
        assert json.loads((tmp_path / f"{name}.json").read_text())["numbers"]
        assert len(list(tmp_path.glob(f"{name}-*.png"))) == len(result.plots) > 0
        for axes in (axes for plot in result.plots for axes in plot.figure.axes):
            assert axes.get_label() == "<colorbar>" or (axes.get_xlabel() and axes.get_ylabel())
        return result

    return run_and_save


def test_overlap_spectra(run):
    numbers = run("overlap-spectra").numbers
    zeta = numbers["zeta"]
    assert np.array_equal(numbers["set 1"]["λmin of ∇²E"] < -1e-9, (zeta < 0) | (zeta > 1))
    assert np.array_equal(numbers["set 2"]["λmin of ∇²E"] < -1e-9, (zeta > 0) & (zeta < 1))


def test_landscape(run):
    result = run("landscape")
    assert result.agreement == Agreement.REPRODUCED
    assert result.numbers["points"]["saddle"] == pytest.approx([0.502466842420631, -1.137278828673024])
    assert np.take(result.numbers["loss with p at its best"], [0, -1]) == pytest.approx(0.75, abs=1e-3)


def test_blum_line(run):
    result = run("blum-line")
    assert result.agreement == Agreement.REPRODUCED
    at_one = result.numbers["lines"]["L + w = 2, off = 0.1"][:, np.isclose(result.numbers["w"], 1)]
    assert at_one.ravel() == pytest.approx([-0.012247076149824, 0.104119070871575])


def test_powell(run):
    result = run("powell")
    assert result.agreement == Agreement.NOT_IN_PAPER
    assert result.numbers["paths"]["gauss-newton"][-1] == pytest.approx([1.801630942372968, 0], abs=1e-6)


def test_crevasse(run):
    result = run("evd-crevasse")
    assert result.agreement == Agreement.REPRODUCED
    descent, eigen = (np.abs(path[-1] - 2).max() for path in result.numbers["paths"].values())
    assert eigen < 1e-6 < 1 < descent


def test_gori_tesi(run, monkeypatch):
    monkeypatch.setattr(gori_tesi, "PAPER_SWEEPS", 300)
    monkeypatch.setattr(gori_tesi, "TRUST_SWEEPS", 60)
    monkeypatch.setattr(_gori_tesi_ranks, "PERTURBATIONS", 2)
    with np.errstate(all="raise"):
        result = run("gori-tesi")
    ends = {rows: [fit["loss"][-1] for fit in by.values()] for rows, by in result.numbers["descents"].items()}
    assert ends[3] == pytest.approx([1 / 3, 0, 0, 0, 0], abs=1e-4)
    assert ends[5] == pytest.approx([1 / 3] * 5, abs=2e-3)
    assert result.numbers["loss along the segment"][5][-1] == pytest.approx(0.590, abs=5e-4)

    _, exits, ranks = result.tables
    assert [float(row[-1]) < 1e-4 for row in exits.rows if row[0] == 5] == [True, False, False, True, True]
    assert [row[2:] for row in ranks.rows] == [[5, 0, 2, 4], *[[7, 2, 9, 4]] * 2, *[[7, 2, 9, 5]] * 2]
    missed = [
        finding.quantity for finding in result.findings if finding.agreement == Agreement.NOT_REPRODUCED
    ]
    assert missed == ["5 data: negative-curvature trust regions from θ init"]


def test_xor(run, monkeypatch):
    monkeypatch.setattr(xor_plateau, "PAPER_STARTS", 3)
    monkeypatch.setattr(xor_plateau, "PAPER_SWEEPS", 10)
    losses = {str(variant): runs["loss"] for variant, runs in run("xor-plateau").numbers["runs"].items()}
    assert losses["BP (2nd)"] == pytest.approx([0.32] * 3, rel=0.01)
    assert max(losses["trust-exact"]) < 1e-4


def test_krylov_methods_start_at_a_stationary_saddle(run, monkeypatch):
    problem, theta = krylov_overlap.overlap(np.random.default_rng(0))
    assert np.abs(problem.gradient(theta)).max() < 1e-5
    assert np.linalg.eigvalsh(problem.hessian(theta))[0] < -1e-3
    monkeypatch.setattr(krylov_overlap, "SEEDS", range(1))
    monkeypatch.setattr(krylov_overlap, "SWEEPS", 10)
    assert run("krylov-overlap").agreement == Agreement.NOT_IN_PAPER


def test_data_1_succeeds_by_evd_but_is_not_judged_when_shortened(run, monkeypatch):
    paper = dict.fromkeys([_recovery.EVD3, _recovery.BP, _recovery.BPQ], 0)
    monkeypatch.setattr("symcurv.numerics.evd_data1.PAPER", paper)
    short = replace(_recovery.Protocol.of(Settings(), {}), starts=1, sweeps=1000)
    monkeypatch.setattr(_recovery.Protocol, "of", lambda *_, **__: short)
    monkeypatch.setattr("symcurv.numerics._runs.CURVE_POINTS", 5)
    result = run("evd-data1")
    successes, conditions = result.tables
    assert [row[1] for row in successes.rows[:2]] == [1, 0]
    assert [conditions.rows[seed][3] for seed in (0, 1, 5)] == ["2.19e+18", "2.52e+17", "1.49e+15"]
    assert float(conditions.rows[0][2]) != pytest.approx(2.19e18, rel=0.1)
    assert {finding.agreement for finding in result.findings} == {Agreement.NOT_JUDGED}


@pytest.mark.parametrize(("name", "deep"), [("evd-data1", 16), ("evd-data2", 10)])
def test_the_full_protocol_pools_100_runs_evenly_over_the_seeds(run, monkeypatch, name, deep):
    monkeypatch.setattr(_recovery, "PAPER_SWEEPS", 1)
    result = run(name, full=True)
    assert [finding.ours[:5] for finding in result.findings[:12]] == ["0/100"] * 12
    assert result.findings[0].agreement == Agreement.NOT_REPRODUCED
    sizes = [len(runs["loss"]) for by_seed in result.numbers["runs"].values() for runs in by_seed.values()]
    assert set(sizes) == {10, 100}
    assert sizes.count(100) == sum(row.count(0) for row in result.tables[1].rows) == deep


def test_bearings(run, data_folder, monkeypatch):
    monkeypatch.setattr("symcurv.numerics._runs.CURVE_POINTS", 5)
    path = data_folder / "ballbearings.dat"
    assert evd_bearings.read_bearings(path)[0] == pytest.approx([4240, 8, 0.6875, 84.5])
    result = run("evd-bearings", data=path)
    assert "210 rows" in result.method
    raw, scaled = (result.numbers[scaling]["runs"] for scaling in ("raw", "scaled"))
    # The mean alone leaves E = 105 on scaled columns, and 1,514,850 on raw ones, where BP gets no further.
    assert max(scaled[evd_bearings.EVD3]["loss"]) < 50
    assert raw[evd_bearings.BP]["loss"] == pytest.approx([1_514_850] * 4)
    assert min(raw[evd_bearings.EVD3]["loss"]) < 500_000
    assert all("raw" in finding.ours and "scaled" in finding.ours for finding in result.findings)
