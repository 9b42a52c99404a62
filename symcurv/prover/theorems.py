"""Textbook theorems that proofs cite instead of proving. A claim's `uses` takes these, or any other text."""

CAUCHY_INTERLACING = (
    "Cauchy interlacing: the extreme eigenvalues of a symmetric matrix lie outside those of any principal "
    "submatrix"
)
CAUCHY_SCHWARZ = "Cauchy-Schwarz: (Σ a b)² ≤ (Σ a²)(Σ b²)"
CONTINUITY = "Continuity: a continuous function that is below a bound at a point is below it nearby"
HYPERPLANES = "Finitely many hyperplanes do not fill a space, so some direction tells distinct points apart"
IDENTITY_THEOREM = "Identity theorem: an analytic function that is not zero everywhere is zero almost nowhere"
INTERMEDIATE_VALUE = "Intermediate value theorem: a continuous function that changes sign has a zero"
KRAWCZYK = "Krawczyk: if the Krawczyk operator maps a box into its interior, the box holds exactly one zero"
MEAN_VALUE = "Mean value theorem: a function whose derivative is negative on an interval falls along it"
MORSE_BOTT = (
    "Morse-Bott: a manifold of stationary points is one of local minima where the Hessian is positive "
    "definite across it"
)
SECOND_ORDER_TEST = (
    "Second-order test: a stationary point is a strict minimum if its Hessian is positive definite, and a "
    "saddle if it is indefinite"
)
SPECTRAL_THEOREM = "Spectral theorem: a symmetric matrix has real eigenvalues and orthonormal eigenvectors"
SYLVESTER_CRITERION = (
    "Sylvester's criterion: positive leading minors make a symmetric matrix positive definite"
)
SYLVESTER_INERTIA = "Sylvester's law of inertia: congruent matrices have eigenvalues of the same signs"
TAYLOR = "Taylor's theorem: near a point, a smooth function has the sign of its first non-zero term"
TAYLOR_REMAINDER = (
    "Taylor's remainder: on a box, a function leaves its tangent by at most its second derivatives allow"
)
