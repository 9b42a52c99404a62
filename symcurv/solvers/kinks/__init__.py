"""Fits of models with abs, min or max: along a kink, and across the nearest ones."""
