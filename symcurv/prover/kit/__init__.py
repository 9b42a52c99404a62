"""Proof scripts: claims, their arguments, and where to find them."""
