"""Searches for evidence. Nothing here is trusted: it may guess, and the verifier decides."""
