"""Why a descent ended: the same test for every method."""
