"""Problems in which each level of a column has parameters of its own."""
