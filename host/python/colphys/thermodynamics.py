"""The constants and the saturation function that the schemes use, so that a host's budgets can agree with theirs."""

import itertools
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from colphys.library import lib

_NAMES = itertools.takewhile(bool, map(lib.colphys_constant_at, itertools.count()))
constants = MappingProxyType({name.decode(): float(lib.colphys_constant(name)) for name in _NAMES})
"""The schemes' constants by name, in SI units, such as "gravity", "cp_air" and "latent_vaporisation"."""


def saturation_humidity(temperature: ArrayLike, pressure: ArrayLike, ice: ArrayLike | None = None) -> NDArray[Any]:
    """Specific humidity [kg kg-1] at saturation, for a temperature [K] and a pressure [Pa].

    It is over liquid if `ice` is 0, over ice if it is 1, and by default as in the schemes' mixed-phase cloud.
    """
    if ice is None:
        ice = np.vectorize(lib.colphys_ice_share, otypes=[float])(temperature)
    return np.asarray(np.vectorize(lib.colphys_saturation_humidity, otypes=[float])(temperature, pressure, ice))
