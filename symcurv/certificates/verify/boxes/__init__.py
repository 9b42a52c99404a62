"""The trusted part of a global proof: bounds on E over boxes, and the replay of a subdivision.

`linearisation` writes E on a box as a sum of quadratics in nearly linear functions, and `relaxation` bounds
that sum and contracts the box. `region` says which box must be covered, `symmetry` which part of it can be
left out, and `subdivision` how it is cut up. `status` says when the bounds are close enough. `replay` is
the door.
"""
