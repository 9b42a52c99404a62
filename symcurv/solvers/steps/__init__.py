"""The parts of a step: the trust region, line searches, and the scales and noise that both judge by."""
