"""The command line and colphys.run behind one call, so that a test of reading covers both."""

import importlib.util

import numpy as np
import pytest
import xarray as xr

import colphys


class Reader:
    """Inputs are paths or datasets. Both ways read them from files, and results get the attribute `notes`."""

    def __init__(self, command, in_python):
        self.command, self.in_python = command, in_python

    def _words(self, inputs, components, arguments):
        words = ["run", *self.command.save(inputs), "-o", "out.nc", "--components", components]
        for flag, given in arguments.items():
            if isinstance(given, dict):
                words += [f"--{flag}={name}={value}" for name, value in given.items()]
            else:
                words += [f"--{flag}={','.join(given) if isinstance(given, list) else given}"]
        return words

    def _run_in_python(self, inputs, components, arguments):
        datasets = [xr.load_dataset(self.command.folder / name) for name in self.command.save(inputs)]
        try:
            return colphys.run(datasets if len(datasets) > 1 else datasets[0], components, **arguments)
        except colphys.Error as error:
            if not importlib.util.find_spec("cf_units") and ("cf-units" in str(error) or "UTC" in str(error)):
                pytest.skip("cf-units is not installed")
            raise

    def __call__(self, inputs, components="irrad", **arguments):
        if self.in_python:
            result = self._run_in_python(inputs, components, arguments)
            return result.assign_attrs(notes=result.colphys_notes)
        notes = self.command.ok(*self._words(inputs, components, arguments)).stderr.replace("colphys: ", "")
        result = xr.load_dataset(self.command.folder / "out.nc", decode_times=False, decode_timedelta=False)
        return result.assign_attrs(notes=notes)

    def refusal(self, inputs, components="irrad", **arguments):
        if self.in_python:
            with pytest.raises(colphys.Error) as raised:
                self._run_in_python(inputs, components, arguments)
            return str(raised.value)
        done = self.command(*self._words(inputs, components, arguments))
        assert done.returncode in (1, 2), done.stderr
        return done.stderr.splitlines()[-1]


def _at_end(result, name, ground):
    pressure = result.pressure_hl
    vertical = max(pressure.dims, key=lambda d: (pressure.max(d) - pressure.min(d)).max())
    rising = (pressure.isel({vertical: 0}) > pressure.isel({vertical: -1})).all()
    return result[name].isel({vertical: 0 if bool(rising) == ground else -1}, drop=True)


def at_top(result, name):
    return _at_end(result, name, ground=False)


def at_ground(result, name):
    return _at_end(result, name, ground=True)


def same_fluxes(reader, inputs, reference, tolerance=2e-3, components="radiation", **arguments):
    result = reader(inputs, components, **arguments)
    expected = colphys.run(xr.decode_cf(reference), components)
    for name in (name for name in ("flux_up_lw", "flux_up_sw") if name in expected):
        np.testing.assert_allclose(at_top(result, name).values, at_top(expected, name).values, rtol=0, atol=tolerance)
    return result


def assert_restart_keeps_the_bits(reader, inputs, components, **arguments):
    whole = reader(inputs, components, steps=5, **arguments)
    part = reader(inputs, components, steps=2, **arguments)
    rest = reader([part], components, steps=3, **arguments)
    for name in whole.data_vars:
        np.testing.assert_array_equal(rest[name], whole[name], name)
    return whole
