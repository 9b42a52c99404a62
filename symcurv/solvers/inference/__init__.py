"""What the data say about the parameters: standard errors, profile intervals, bands and goodness of fit."""
