"""Certificates: proofs of what kind of point a given one is, which can be stored and checked again.

`search` looks for evidence, and is not trusted. `verify` decides, for `certify` and for `check` alike.
"""

from symcurv.certificates.certificate import Certificate, certify
from symcurv.certificates.evidence import Verdict
from symcurv.certificates.verify.checking import check

__all__ = ["Certificate", "Verdict", "certify", "check"]
