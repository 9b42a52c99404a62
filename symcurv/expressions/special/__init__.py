"""The special functions, as SciPy defines them on the reals. The prover knows nothing about them."""

from symcurv.expressions.special import bessel, gamma, lambert, voigt

SPELLED = [gamma.GAMMA, gamma.LGAMMA, bessel.BESSELJ, lambert.LAMBERTW, voigt.VOIGT]
# Their derivatives, and what their domains are stated in.
HELPERS = [gamma.POLYGAMMA, gamma.SIN_PI, lambert.PAST_BRANCH, voigt.VOIGT_DERIVATIVE]
