"""One BLAS thread inside, and the caller's own limit outside, from any thread."""

from concurrent.futures import ThreadPoolExecutor
from threading import local

import pytest
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

import symcurv as sc
from symcurv import threads
from symcurv.threads import one_blas_thread


def limits():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def limits_in_multistart():
    seen = set()
    sc.multistart(sc.Objective("(a - 1)^2"), [[0], [2]], progress=lambda *_: seen.update(limits()))
    return seen


@pytest.fixture
def other():
    """Runs a function on a second thread, which stays alive."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


@pytest.fixture
def two_threads():
    with threadpool_limits(2, "blas"):
        if limits() != {2} or any(map(threads._is_per_thread, threads._libraries())):
            pytest.skip("this BLAS has no limit for the whole process")
        yield


def test_either_thread_gets_one_and_leaves_the_limit_to_the_other(two_threads, other):
    assert (other(limits_in_multistart), limits()) == ({1}, {2})
    with threadpool_limits(3, "blas"):
        assert (limits(), limits_in_multistart(), other(limits_in_multistart)) == ({3}, {1}, {1})
        assert limits() == {3}
    assert limits() == {2}


def test_the_first_in_may_be_the_first_out(two_threads, other):
    first = one_blas_thread()
    other(first.__enter__)
    with one_blas_thread():
        other(first.__exit__, None, None, None)
        assert limits() == {1}
    assert limits() == {2}


def test_a_limit_that_its_caller_lifts_meanwhile_is_not_put_back(two_threads, other):
    inside = one_blas_thread()
    with threadpool_limits(3, "blas"):
        other(inside.__enter__)
    other(inside.__exit__, None, None, None)
    assert limits() == {2}


def test_a_library_with_a_limit_for_each_thread(monkeypatch, other):
    class Library(local):
        internal_api, num_threads = "mkl", 4

        def set_num_threads(self, count):
            self.num_threads = count

    library, inside = Library(), one_blas_thread()
    monkeypatch.setattr(threads, "_libraries", lambda: [library])
    with one_blas_thread():
        other(inside.__enter__)
        assert (library.num_threads, other(lambda: library.num_threads)) == (1, 1)
    assert library.num_threads == 4
    other(inside.__exit__, None, None, None)
    assert other(lambda: library.num_threads) == 4
