"""Fits the built-in optics to the fluxes of published tables. See docs/science/optics.md."""
