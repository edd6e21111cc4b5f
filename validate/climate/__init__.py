"""A global climate: colphys on the Dinosaur spectral core. docs/science/climate.md describes it."""
