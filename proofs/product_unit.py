"""Eq. 14: on positive inputs, the product of the x_k^w_k is exp(Σ w_k ln x_k)."""

from sympy import Mul, Symbol, exp, log, symbols

import symcurv as sc

x, w, s = symbols("x w s")


@sc.claim("product-unit", source="Satoh & Nakano 2012, Eq. 14")
def product_unit(argument: sc.Argument) -> None:
    argument.assume("The inputs are positive, as in the paper's data.")
    argument.note("By induction on K: the empty product is exp(0), and s is the sum so far.")
    argument.equal("one more factor", exp(s) * x**w, exp(s + w * log(x)), given=[x > 0])

    argument.size("the comparison with sc.ProductUnits: three inputs, one unit")
    model = sc.ProductUnits(inputs=3, units=1)
    w0, w1, *exponents = symbols(model.parameters)
    pairs = list(zip(map(Symbol, model.inputs), exponents, strict=True))
    positive = [x_k > 0 for x_k, _ in pairs]
    product = Mul(*(x_k**w_k for x_k, w_k in pairs))
    exponential = exp(sum(w_k * log(x_k) for x_k, w_k in pairs))
    argument.equal("Eq. 15, with the product", model.expression, w0 + w1 * product, given=positive)
    argument.equal("and with the exponential", model.expression, w0 + w1 * exponential, given=positive)


if __name__ == "__main__":
    product_unit.main()
