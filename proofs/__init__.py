"""One short script for each result of the papers. `symcurv verify` finds them, and each runs on its own."""

# The order of the table: Mizutani and Dreyfus, then Satoh and Nakano, each as the paper goes.
ORDER = """
    weight-count hessian-split stagewise-backpropagation overlap-rank powell
    weight-positions block-one-datum block-overlap t-transform theorem-1
    block-rank theorem-2 theorem-3 theorem-4 theorem-5
    split-congruence theorem-1-general theorem-2-general theorem-5-general mixed-block-saddle overlap-decay
    example-1 example-1-line conjecture conjecture-distinct conjecture-sketch
    example-2 example-2-infinity example-2-line examples-complete four-weight-minimum
    separable-line example-3 zero-block saturation regularisation
    xor-origin xor-origin-saddle xor-descent xor-escape
    blum-stationary blum-s-zero blum-hessian blum-eigenvalues blum-indefinite blum-semidefinite blum-saddle
    gori-tesi-point gori-tesi-minimum gori-tesi-rank gori-tesi-direction gori-tesi-q gori-tesi-monotone
    strict-minimum-definite reducible-maps singular-gamma singular-alpha-beta cubic-step product-unit
    crevasse-minimum
""".split()  # noqa: SIM905
