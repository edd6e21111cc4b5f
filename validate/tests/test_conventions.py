"""Each convention that files follow, on a small atmosphere whose right answer is that of its clean copy."""

import numpy as np
import pytest
import saved
import xarray as xr
from harness import middles
from made_up_tables import aerosol_types, write_table
from readers import assert_restart_keeps_the_bits, at_top, same_fluxes
from saved import EPSILON, INTERFACES, LAYERS, SURFACE, described, dew_point, middle_pressure, vapour_pressure

import colphys


def magnus(temperature):
    """Saturation vapour pressure over liquid [Pa] (Alduchov and Eskridge 1996)."""
    return 610.94 * np.exp(17.625 * (temperature - 273.15) / (temperature - 30.11))


# ---- Other forms of temperature, humidity and condensate ----


def potential_temperature(d):
    theta = d.temperature * (1e5 / middle_pressure(d)) ** (2 / 7)
    return d.assign(temperature=described(theta, "K", "air_potential_temperature"))


def relative_humidity(d):
    return d.drop_vars("q").assign(relative_humidity=described(vapour_pressure(d) / magnus(d.temperature), "1"))


def ifs_relative_humidity(d):
    ice = 1 - ((d.temperature - 250.16) / 23).clip(0, 1) ** 2
    q = np.vectorize(colphys.saturation_humidity)(d.temperature, middle_pressure(d), ice)
    saturated = q * middle_pressure(d) / (EPSILON + (1 - EPSILON) * q)
    return d.drop_vars("q").assign(r=described(vapour_pressure(d) / saturated, "1", "relative_humidity"))


def per_dry_air(d):
    return d.assign(
        q=described(d.q / (1 - d.q), "kg/kg", "humidity_mixing_ratio"),
        q_liquid=described(d.q_liquid / (1 - d.q), "kg/kg", "cloud_liquid_water_mixing_ratio"),
    )


def layer_paths(d):
    mass = np.diff(d.pressure_hl.values, axis=1) / 9.80665
    liquid = described(d.q_liquid * mass, "kg m-2", "cloud_liquid_water_content_of_atmosphere_layer")
    return d.drop_vars(["q_liquid", "q_ice"]).assign(x=liquid, iwp=described(d.q_ice * mass, "kg/m2"))


def condensate_as_path_and_content(d):
    density = middle_pressure(d) / (287.05 * d.temperature * (1 + 0.608 * d.q))
    mass = np.diff(d.pressure_hl.values, axis=1) / 9.80665
    return d.assign(q_liquid=described(d.q_liquid * density, "kg m-3"), q_ice=described(d.q_ice * mass, "kg m-2"))


def ecrad_hydrometeors(d):
    return d.drop_vars(["q_liquid", "q_ice"]).assign(q_hydrometeor=xr.concat([d.q_liquid, d.q_ice], "hydrometeor"))


def aliases_of_standard_names(d):
    return d.drop_vars(["o3_mmr", "u"]).assign(x=described(d.o3_mmr, "1", "mass_fraction_of_o3_in_air"))


def a_standard_name_beside_a_short_one(d):
    return d.drop_vars("temperature").assign(t=d.temperature + 9, x=described(d.temperature, "K", "air_temperature"))


def lower_interfaces(d):
    edges = xr.DataArray(d.pressure_hl.values[:, 1:], dims=LAYERS)
    return d.drop_vars("pressure_hl").assign(phalf=described(edges, "Pa"), pfull=described(middle_pressure(d), "Pa"))


def upper_interfaces(d):
    edges = xr.DataArray(d.pressure_hl.values[:, :-1], dims=LAYERS)
    ground = described(d.pressure_hl.isel(ilev=-1), "Pa", "surface_pressure")
    return d.drop_vars("pressure_hl").assign(phalf=described(edges, "Pa"), x=ground).isel(lev=slice(None, None, -1))


def grib_coefficients(d):
    d = saved.without_interfaces(d, "sp").assign_coords(lev=np.arange(1, saved.LEVELS + 1))
    return d.assign(
        {name: d[name].assign_attrs(GRIB_pv=np.r_[saved.A, saved.B]) for name in d if "lev" in d[name].dims}
    )


def cesm2_bounds_against_the_layers(d):
    d = xr.merge(saved.cmip(d), compat="equals").assign(cl=lambda d: d.cl.assign_attrs(units="1") / 100)
    return d.assign(a_bnds=(("lev", "bnds"), d.a_bnds.values[::-1]), b_bnds=(("lev", "bnds"), d.b_bnds.values[::-1]))


def regional_suffix(d):
    (d,) = saved.cam(d)
    names = {name: f"{name}_262.5e_36n_to_40n" for name in d.data_vars if "lat" in d[name].dims}
    return d.rename(names | {"lat": "lat_36n_to_40n", "lon": "lon_262.5e"})


@pytest.mark.parametrize(
    "way",
    [
        potential_temperature, dew_point, relative_humidity, ifs_relative_humidity, per_dry_air, layer_paths,
        condensate_as_path_and_content, ecrad_hydrometeors, aliases_of_standard_names,
        a_standard_name_beside_a_short_one, lower_interfaces, upper_interfaces, grib_coefficients,
        cesm2_bounds_against_the_layers, regional_suffix,
    ],
)  # fmt: skip
def test_each_form_gives_the_same_fluxes(reader, clean, way):
    same_fluxes(reader, [way(clean)], clean, 0.01)


@pytest.mark.parametrize("with_bounds", [True, False])
def test_cfs_sigma_coordinate(reader, clean, with_bounds):
    sigma, ground = np.linspace(0, 1, saved.LEVELS + 1), clean.pressure_hl.isel(ilev=-1)
    pressure = 2000 + sigma[:, None, None] * (ground.values[:, None] - 2000)
    terms = {"standard_name": "atmosphere_sigma_coordinate", "formula_terms": "sigma: lev ps: x ptop: y"}
    d = clean.drop_vars("pressure_hl").assign(x=described(ground, "Pa"), y=((), 2000.0, {"units": "Pa"}))
    d = d.assign_coords(lev=("lev", middles(sigma), terms | ({"bounds": "edges"} if with_bounds else {})))
    d = d.assign(edges=(("lev", "nv"), np.c_[sigma[:-1], sigma[1:]])) if with_bounds else d
    np.testing.assert_allclose(reader([d]).pressure_hl.values, pressure, rtol=1e-6)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("a+b", lambda d: d.a + d.b),
        ("0.5*a-b/4+1e-6", lambda d: 0.5 * d.a - d.b / 4 + 1e-6),
        ("a*cloud_fraction+b", lambda d: d.a * d.cloud_fraction + d.b),
        ("kinds[1]+x-y", lambda d: d.b + d["x-y"]),
    ],
)
def test_map_takes_expressions(reader, clean, expression, value):
    d = clean.assign(a=clean.q_liquid * 4 + 1e-5, b=clean.q_ice, kinds=xr.concat([clean.q, clean.q_ice], "kind"))
    d["x-y"] = clean.q / 1000
    result = reader([d], map={"q_liquid": expression}, outputs="q_liquid")
    np.testing.assert_allclose(result.q_liquid, value(d), rtol=1e-6, atol=1e-12)


def test_an_expression_may_have_blanks(reader, clean):
    same_fluxes(reader, [clean], clean, map={"q_liquid": "0.5 * q_liquid + q_liquid / 2"})


def test_an_albedo_is_the_ratio_of_two_fluxes(reader, clean):
    down = described(300 + 0 * clean.sw_albedo, "W m-2")
    d = clean.drop_vars("sw_albedo").assign(rsds=down, rsus=described(300 * clean.sw_albedo, "W m-2"))
    same_fluxes(reader, [d], clean, map={"sw_albedo": "rsus/rsds"})


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("q+nothing", "no numeric variable 'nothing'"),
        ("q+u*v", "first term only"),
        ("q[0]", "no such index"),
        ("q,q", "A+B adds"),
        ("3", "--set"),
    ],
)
def test_a_bad_expression_is_refused(reader, clean, expression, message):
    assert message in reader.refusal([clean], map={"q_liquid": expression})


def test_all_ambiguous_gases_are_named_at_once(reader, clean):
    message = reader.refusal([clean.rename(o3_mmr="o3").assign(co2=4e-4, ch4=2e-6)])
    assert "'o3', 'co2', 'ch4' may be" in message and "--map o3_vmr=o3 --map co2_vmr=co2 --map ch4_vmr=ch4" in message


# ---- Land and ice ----


def surface_of(reader, clean, **variables):
    d = clean.assign(
        {name: (SURFACE, np.full(clean.sw_albedo.shape, value), *more) for name, (value, *more) in variables.items()}
    )
    result = reader([d], "turbulence", dt=1)
    return [
        float(result[name].mean()) if name in result else None for name in ("land_fraction", "sea_ice_fraction")
    ], result.notes


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"FRLAND": [0.1], "FRLANDICE": [0.7]}, [0.8, None]),
        ({"LANDFRAC": [0.6], "ICEFRAC": [0.4]}, [0.6, 1]),
        ({"LANDFRAC": [1], "ICEFRAC": [0]}, [1, 0]),
        ({"lsm": [0.6], "siconc": [0.4, {"standard_name": "sea_ice_area_fraction"}]}, [0.6, 0.4]),
        ({"sftlf": [0.6], "x": [0.2, {"standard_name": "sea_ice_area_fraction"}]}, [0.6, 0.5]),
        ({"ci": [0.4, {"standard_name": "convection_time_fraction"}]}, [None, None]),
    ],
)
def test_land_and_ice_follow_their_own_definitions(reader, clean, variables, expected):
    found, notes = surface_of(reader, clean, **variables)
    assert found == pytest.approx(expected)
    assert ("'ci' is not taken for sea_ice_fraction" in notes) == ("ci" in variables)


def test_land_without_the_ice_sheets_is_noted(reader, clean):
    assert "FRLANDICE" in surface_of(reader, clean, FRLAND=[0.1])[1].splitlines()[0]


# ---- Values ----


@pytest.mark.parametrize("attributes", [{"valid_range": np.float32([150, 350])}, {"valid_max": 350.0}])
def test_a_value_outside_the_valid_range_is_missing(reader, clean, attributes):
    clean["temperature"][0, 3, 1, 1] = 380
    clean["temperature"].attrs |= attributes
    assert "level 3, in 'temperature'" in reader.refusal([clean])


def packed(clean, **attributes):
    packing = {"scale_factor": np.float32(0.0031), "add_offset": np.float32(250.3), "_FillValue": -32767}
    clean["temperature"].encoding = {"dtype": "int16", **packing}
    clean["temperature"].attrs |= attributes
    return clean


def test_the_valid_range_of_packed_values(reader, clean):
    reader([packed(clean, valid_range=np.float32([150, 350]))])
    reader([packed(clean, valid_range=np.int16([-30000, 30000]))])
    assert "valid range" in reader.refusal([packed(clean, valid_range=np.int16([-30000, 0]))])


@pytest.mark.parametrize("opening", [{}, {"mask_and_scale": False}, {"chunks": {"lat": 2}}])
def test_packing_in_float32_gives_the_same_bits_in_python(command, tmp_path, clean, opening):
    pytest.importorskip("dask")
    result = command.result([packed(clean)], "--components=irrad")
    with xr.open_dataset(tmp_path / "in0.nc", **opening) as dataset:
        np.testing.assert_array_equal(colphys.run(dataset, "irrad").heating_rate_lw, result.heating_rate_lw)


@pytest.mark.parametrize(
    ("name", "unit"), [("temperature", "Degrees Kelvin"), ("q", "KG/KG"), ("lat", "degrees north")]
)
def test_units_in_any_case_and_with_blanks(reader, clean, name, unit):
    same_fluxes(reader, [clean.assign({name: clean[name].assign_attrs(units=unit)})], clean, 0)


def test_pressure_that_packing_has_ruined(reader, clean):
    clean["pressure_hl"][:, :2] = np.array([0, 0.5])[:, None, None]
    clean["pressure_hl"].encoding = {"dtype": "int16", "scale_factor": 2.0, "add_offset": 5e4, "_FillValue": -32767}
    assert "'pressure_hl' is packed" in reader.refusal([clean])


def test_a_file_of_groups_is_refused_as_such(command, tmp_path, clean):
    clean.to_netcdf(tmp_path / "in.nc", group="control")
    assert "has groups, which are not read" in command.refused("run", "in.nc", "-o", "out.nc")


def test_a_change_to_unpacked_values_is_kept(command, tmp_path, clean):
    command.save([packed(clean)])
    dataset = xr.load_dataset(tmp_path / "in0.nc")
    dataset["temperature"] += 0.001
    np.testing.assert_allclose(
        colphys.run(dataset, "irrad", outputs="temperature").temperature, dataset.temperature, atol=4e-5
    )


def test_python_converts_pints_quantities(clean):
    units = pytest.importorskip("pint").UnitRegistry()
    d = xr.decode_cf(clean)
    wrapped = d.assign(
        q_liquid=(LAYERS, units.Quantity(d.q_liquid.values * 1000, "g/kg")),
        temperature=(LAYERS, units.Quantity(d.temperature.values - 273.15, "degC")),
        pressure_hl=(INTERFACES, units.Quantity(d.pressure_hl.values / 100, "hPa")),
        cloud_fraction=(LAYERS, units.Quantity(d.cloud_fraction.values * 100, "percent")),
    )
    result = colphys.run(wrapped, "irrad", set={"re_liquid": 8 * units.micrometer})
    np.testing.assert_allclose(
        result.flux_up_lw, colphys.run(d, "irrad", set={"re_liquid": 8e-6}).flux_up_lw, atol=1e-3
    )


def test_an_option_can_vary_by_column(reader, clean):
    name, lengths = "radiation.decorrelation_length", xr.DataArray([500.0, 4000], dims="member")
    result = reader([clean.assign(lengths=lengths)], map={name: "lengths"})
    direct = colphys.run(xr.decode_cf(clean), "irrad", set={name: lengths})
    for member, length in enumerate(lengths.values):
        expected = colphys.run(xr.decode_cf(clean), "irrad", set={name: length}).flux_up_lw
        np.testing.assert_array_equal(result.flux_up_lw[member], expected)
        np.testing.assert_array_equal(direct.flux_up_lw[member], expected)


def test_an_empty_dask_chunk(clean):
    pytest.importorskip("dask")
    d = xr.decode_cf(clean)
    np.testing.assert_array_equal(
        colphys.run(d.chunk(lon=(5, 0, 8)), "irrad").flux_up_lw, colphys.run(d, "irrad").flux_up_lw
    )


# ---- Aerosols, rain and snow, and ozone ----

IFS_TYPES = [-1, -2, -3, 7, 8, 9, -4, 10, 11, 11, -5]


@pytest.fixture
def hazy():
    """With the IFS's twelve species, whose last is a gas."""
    column = colphys.sounding("tropical", levels=20).expand_dims(column=2).assign(cos_solar_zenith_angle=0.6)
    species = np.random.default_rng(4).uniform(0, 2e-9, (2, 12, 20))
    return column.assign(aerosol_mmr=(("column", "aerosol_type", "level"), species))


@pytest.fixture
def optics(tmp_path):
    return {"radiation.aerosol_table": write_table(tmp_path / "aerosols.nc", aerosol_types())}


def with_types(hazy, optics, types):
    return colphys.run(hazy, "radiation", set=optics | {"radiation.aerosol_types": types}).flux_dn_sw


def as_cams(hazy):
    species = {f"aermr{n + 1:02}": hazy.aerosol_mmr.isel(aerosol_type=n) for n in range(12)}
    return hazy.drop_vars("aerosol_mmr").assign(species)


def test_cams_aerosols_without_the_gas_among_them(reader, hazy, optics):
    expected = with_types(hazy.isel(aerosol_type=slice(11)), optics, IFS_TYPES)
    np.testing.assert_array_equal(reader([as_cams(hazy)], "radiation", set=optics).flux_dn_sw, expected)
    assert (reader([as_cams(hazy)], "radiation").flux_dn_sw - expected).max() > 3


def test_merra2_aerosols_are_scaled_and_survive_a_restart(reader, hazy, optics):
    species = hazy.aerosol_mmr.isel(aerosol_type=[4, 1, 10])
    merra = hazy.drop_vars("aerosol_mmr").assign(DU002=species[:, 0], SS003=species[:, 1], SO4=species[:, 2])
    scaled = merra.assign(aerosol_mmr=species * xr.DataArray([1.55, 4.30, 1.34], dims="aerosol_type"))
    result = reader([merra], "radiation", set=optics)
    np.testing.assert_allclose(result.flux_dn_sw, with_types(scaled, optics, [9, -2, -5]), atol=1e-3)
    assert_restart_keeps_the_bits(reader, [merra], "radiation", dt=60, set=optics)


def test_a_table_without_aerosols_gets_a_warning(reader, clean, optics):
    assert "warning: found no aerosols" in reader([clean], set=optics).notes


def test_aerosols_without_a_table_get_a_warning(reader, hazy, optics):
    for d in (hazy, as_cams(hazy)):
        assert "--set radiation.aerosol_table=FILE" in reader([d], "sorad").notes.splitlines()[0]
        assert "warning" not in reader([d], "sorad", set=optics).notes
    assert "needs the optics" in reader.refusal([hazy], "sorad", map={"aerosol_mmr": "aerosol_mmr"})


@pytest.mark.parametrize(("rain", "snow"), [("crwc", "cswc"), ("RAINQM", "SNOWQM"), ("rainwat", "snowwat")])
def test_rain_and_snow_under_models_names(reader, clean, rain, snow):
    wet = clean.assign(q_rain=3 * clean.q_liquid, q_snow=3 * clean.q_ice)
    result = same_fluxes(reader, [wet.rename(q_rain=rain, q_snow=snow)], wet, 0)
    assert (at_top(reader([clean]), "flux_up_lw") - at_top(result, "flux_up_lw")).max() > 1


def test_the_default_ozone_follows_the_season(reader, clean):
    d = clean.drop_vars("o3_mmr")
    july = d.assign(day_of_year=("time", 181 + saved.HOURS / 24))
    result = same_fluxes(reader, [d], july, 1e-4, "irrad")
    assert abs(result.flux_up_lw - reader([d], set={"day_of_year": 10}).flux_up_lw).max() > 0.2


# ---- Output ----


def test_the_output_keeps_cfs_rules_for_coordinates(command, clean):
    height = described(0 * clean.q + np.linspace(3e4, 50, saved.LEVELS)[:, None, None], "m")
    d = clean.assign(height=height)
    result = command.result([d], "--components=gwd", "--outputs=height")
    assert result.height.positive == colphys.run(d, "gwd", outputs="height").height.positive == "up"
    assert "_FillValue" not in result.lat.encoding
