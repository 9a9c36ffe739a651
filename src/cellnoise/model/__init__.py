"""Parameters, priors, presets, exact moments and count distributions."""
