"""The commands under users' redirections, encodings, links and settings."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[2]
FIT = ["fit", "data.csv", "y ~ θ*x"]
DATA = "x,y\n1,2.1\n2,3.9\n3,6.2\n"
EXPERIMENT = """
from symcurv.reports import plots
from symcurv.reports.experiments import Plot, Result, experiment

@experiment("mine", source="me")
def mine(settings):
    print("working")
    return Result("θ", plots=[Plot("axes", "", plots.figure()[0])])
"""
CLAIM = """
import sympy
import symcurv as sc

@sc.claim("mine")
def mine(argument):
    '''A square in θ.'''
    theta = sympy.Symbol("θ", real=True)
    argument.prove("θ² + 1 ≥ 2θ", theta**2 + 1 >= 2 * theta)

if __name__ == "__main__":
    mine.main()
"""
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd and named pipes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in ("data.csv", DATA), ("experiment.py", EXPERIMENT), ("claim.py", CLAIM):
        Path(name).write_text(text, encoding="utf-8")


def symcurv(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "symcurv", *arguments], check=False, **options)


@on_posix
def test_a_log_behind_standard_output_survives():
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        done = symcurv(*FIT, "--certificate", "/dev/stdout", stdout=log, stderr=subprocess.PIPE)
    assert (done.returncode, Path("log").read_text()) == (2, "earlier\n")
    assert b"redirected" in done.stderr


WRITERS = [
    ([*FIT, "--certificate", "out/proof.json"], "proof.json", "data.csv"),
    ([*FIT, "--plot", "out/fit.svg"], "fit.svg", "data.csv"),
    (["verify", "claim.py", "--report", "out"], "verify.html", "claim.py"),
    (["reproduce", "experiment.py", "--out", "out"], "results.md", "experiment.py"),
    (["reproduce", "experiment.py", "--data", "data.csv", "--out", "out"], "mine.json", "data.csv"),
    (["reproduce", "experiment.py", "--data", "data.csv", "--out", "out"], "mine-axes.png", "data.csv"),
]


@on_posix
@pytest.mark.parametrize(("arguments", "name", "source"), WRITERS)
@pytest.mark.parametrize("cause", ["redirected", "not a regular file", "overwrite"])
def test_no_option_writes_over_a_stream_or_an_input(command, arguments, name, source, cause):
    Path("out").mkdir()
    Path("log").write_text("earlier\n")
    os.mkfifo("pipe")
    before = Path(source).read_bytes()
    with open("log", "a") as log:
        targets = {"redirected": f"/dev/fd/{log.fileno()}", "overwrite": f"../{source}"}
        Path("out", name).symlink_to(targets.get(cause, "../pipe"))
        status, out, err = command(*arguments)
    assert (status, out, os.listdir("out")) == (2, "", [name])
    assert cause in err
    assert (Path("log").read_text(), Path(source).read_bytes()) == ("earlier\n", before)


def test_a_link_is_written_through_and_a_loop_is_refused(command):
    Path("link.json").symlink_to("proof.json")
    assert command(*FIT, "--certificate", "link.json")[0] == 0
    assert Path("link.json").is_symlink() and "strict_minimum" in Path("proof.json").read_text()
    Path("loop").symlink_to("loop")
    assert command(*FIT, "--certificate", "loop")[0] == 2


@pytest.mark.parametrize(
    "arguments", [["-m", "symcurv", "verify", "claim.py", "mine"], ["-m", "symcurv", *FIT], ["claim.py"]]
)
def test_a_narrow_encoding_gets_escapes(arguments):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
    assert rb"\u03b8" in done.stdout


def test_json_stays_valid():
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = symcurv("reproduce", "experiment.py", "--json", env=environment, capture_output=True)
    assert json.loads(done.stdout)["experiments"][0]["method"] == "θ"


@pytest.mark.parametrize(
    ("arguments", "status"), [([*FIT, "--certificate", "a.json"], 0), (["check", "b"], 2)]
)
def test_a_closed_pipe_changes_neither_the_files_nor_the_status(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    assert symcurv(*arguments, stdout=writer, stderr=writer).returncode == status
    os.close(writer)
    assert Path("a.json").exists() == (status == 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_reported():
    with open("/dev/full", "w") as full:
        done = symcurv(*FIT, "--json", "--no-certify", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: cannot write the output")


@pytest.mark.parametrize(
    ("arguments", "image"),
    [
        ([*FIT, "--plot", "fit.png"], "fit.png"),
        (["reproduce", "experiment.py", "--out", "."], "mine-axes.png"),
    ],
)
def test_figures_ignore_the_users_settings(command, arguments, image):
    assert command(*arguments)[0] == 0
    expected = Path(image).read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "text.color": "white", "savefig.transparent": True}):
        assert command(*arguments)[0] == 0
        assert matplotlib.rcParams["text.usetex"]
    assert Path(image).read_bytes() == expected


def test_a_checkout_finds_its_own_proofs_and_experiments():
    for package in "symcurv", "proofs", "numerics":
        shutil.copytree(ROOT / package, package)
    script = "import symcurv.proofs as p, symcurv.numerics as n; print(p.__file__); print(n.__file__)"
    found = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert [Path(line).parents[1] for line in found.splitlines()] == [Path.cwd()] * 2
