"""Searches through a whole box of parameters: for the least E, and for every stationary point."""

from symcurv.branching.minimum import GlobalMinimum, global_minimum
from symcurv.branching.stationary import StationaryPoints, stationary_points

__all__ = ["GlobalMinimum", "StationaryPoints", "global_minimum", "stationary_points"]
