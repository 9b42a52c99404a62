"""One model on many data sets, fitted as one batch."""
