"""How small a change in E float64 can see. Every tolerance on E is a multiple of this.

Let s be the size of the terms that make up the residuals: the data y/σ and, where they are known, the model's
terms θᵢJᵢ, which may cancel. Then r carries an error near εs, and E = |r|²/2 one near ε(E + |r|s). Any other
E is a sum of terms of size s², with s² = Σθᵢ²|Hᵢᵢ|. Both scale as E does, so nothing depends on the units of
y.
"""

import numpy as np

from symcurv.solvers.steps.batches import Each

EPSILON = float(np.finfo(float).eps)
UNDERFLOW = float(np.finfo(float).tiny) / EPSILON  # below this, products lose digits
RISE = 1e3  # rounding errors by which E may seem to rise without having risen: the estimate can be that low
HUGE = 1e150  # its square overflows


def rounding_error(loss: Each, terms: Each, is_sum_of_squares: bool = True) -> Each:
    loss = abs(loss)
    return (
        EPSILON * (loss + terms * ((2 * loss) ** 0.5 + EPSILON * terms if is_sum_of_squares else terms))
        + UNDERFLOW
    )
