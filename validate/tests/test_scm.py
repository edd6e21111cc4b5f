"""colphys scm on case files made here, against analytic answers."""

import os
import pty
import subprocess

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from harness import CP, GRAVITY, LATENT_VAPORISATION, R_DRY, assert_same_bits
from scm_cases import EXNER, HOUR, NO_PHYSICS, PRESSURE, THETA, Z, arguments, change, column_gain, make_case

from colphys import plot

# ---- The initial state ----


@pytest.mark.parametrize("name", ["ta", "theta", "thetal"])
def test_each_form_of_temperature_gives_the_hydrostatic_column(scm, name):
    out = scm(make_case(**{"theta": None, name: THETA * (EXNER if name == "ta" else 1)}), "--steps", 1)
    z = out["height"][0][out["height"][0] < 6000]
    np.testing.assert_allclose(out["theta"][0, -len(z) :], 300 + 0.004 * z, atol=0.02)
    np.testing.assert_allclose(out["pressure"][0, -len(z) :], np.interp(z, Z, PRESSURE), rtol=3e-4)


@pytest.mark.parametrize(("name", "q"), [("qv", 2e-3), ("qt", 2e-3), ("rv", 2e-3 / 1.002), ("rt", 2e-3 / 1.002)])
def test_each_form_of_water(scm, name, q):
    out = scm(make_case(**{"qv": None, name: 2e-3 + 0 * Z}), "--steps", 1)
    np.testing.assert_allclose(out["q"][0, -20:], q, rtol=1e-6)


@pytest.mark.parametrize("humidity", [50, 0.5])
def test_relative_humidity_in_per_cent_or_as_a_fraction(scm, humidity):
    out = scm(make_case(qv=None, hur=humidity + 0 * Z), "--steps", 1)
    assert out["q"][0, -1] == pytest.approx(
        0.622 * 0.5 * 3537 / (1e5 - 0.378 * 0.5 * 3537), rel=0.01
    )  # 3537 Pa at 300 K


def test_conserved_variables_form_their_cloud(scm):
    water = np.where(Z < 1050, 0.011, 0.002)
    out = scm(make_case(theta=None, qv=None, thetal=290 + 0 * Z + 10 * (Z > 1050), qt=water), "--steps", 1)
    mixed = out["height"][0] < 1000
    liquid, temperature = out["q_liquid"][0, mixed], out["temperature"][0, mixed]
    assert liquid[-1] == 0 and liquid[0] > 5e-4
    np.testing.assert_allclose(out["q"][0, mixed] + liquid, 0.011, rtol=1e-6)
    np.testing.assert_allclose(
        out["theta"][0, mixed] * (1 - LATENT_VAPORISATION * liquid / CP / temperature), 290, atol=1e-3
    )


def test_the_defining_form_comes_first(scm):
    out = scm(make_case({"ini_theta": 1}, ta=250 + 0 * Z), "--steps", 1)
    assert out["theta"][0, -1] == pytest.approx(300, abs=0.1)


def test_a_shallow_case_gets_a_stratosphere(scm):
    out = scm(make_case({"radiation": "on"}, o3=4e-8 + 0 * Z, sza=0, i0=1000))
    assert out["pressure_hl"][0, 0] == 0 and out["height"][0, 0] > 30000
    assert np.all(np.diff(out["theta"][0]) < 0) and np.all(out["temperature"] > 190)
    assert out["heating_rate_sw"][-1, 1] * 86400 > 3  # ozone above the file's


# ---- Forcing of the air ----


@pytest.mark.parametrize("name", ["ta", "theta", "thetal"])
@pytest.mark.parametrize("process", ["adv", "rad"])
def test_heating_is_linear_in_time_and_applied_once(scm, name, process):
    switches = {"radiation": "tend"} if process == "rad" else {f"adv_{name}": 1, "adv_thetal": 1}
    rate = (0 * Z, 4e-4 + 0 * Z)
    out = scm(make_case(switches, **{f"tn{name}_{process}": rate, f"tnthetal_{process}": rate}), *NO_PHYSICS)
    np.testing.assert_allclose(change(out, "temperature" if name == "ta" else "theta")[0], 1.44, rtol=2e-3)
    assert not change(out, "temperature", 7000, 30000)[0].round(4).any()


@pytest.mark.parametrize(
    ("name", "field"), [("qv", "q"), ("qt", "q"), ("rv", "q"), ("rt", "q"), ("ua", "u"), ("va", "v")]
)
def test_advection_of_water_and_wind(scm, name, field):
    rate = 1e-3 if field != "q" else 2e-7
    out = scm(make_case({f"adv_{name}": 1}, **{f"tn{name}_adv": rate + 0 * Z}), *NO_PHYSICS)
    gain = rate * 2 * HOUR
    np.testing.assert_allclose(change(out, field, top=3000)[0], gain / (1 + gain * (name[0] == "r")), rtol=5e-5)


def test_a_tendency_that_is_switched_off_is_not_applied(scm):
    assert not change(scm(make_case({"adv_ua": 0}, tnua_adv=1 + 0 * Z), *NO_PHYSICS), "u")[0].any()


@pytest.mark.parametrize("speed", [-0.02, 0.02])
@pytest.mark.parametrize("name", ["wa", "wap"])
@pytest.mark.parametrize("dt", [60, 3600])
def test_vertical_motion_shifts_linear_profiles(scm, name, speed, dt):
    velocity = speed * (-GRAVITY * PRESSURE / (R_DRY * THETA * EXNER) if name == "wap" else 1 + 0 * Z)
    out = scm(make_case({f"forc_{name}": 1}, ua=Z / 1000, **{name: velocity}), *NO_PHYSICS, "--dt", dt)
    for field, slope in {"theta": 0.004, "u": 0.001}.items():
        np.testing.assert_allclose(change(out, field, 600, 4000)[0], -speed * 2 * HOUR * slope, rtol=0.03)


@pytest.mark.parametrize("latitude", [73, -30, 0])
def test_inertial_oscillation(scm, latitude):
    out = scm(make_case({"forc_geo": 1}, lat=latitude, ug=8 + 0 * Z, vg=1 + 0 * Z), *NO_PHYSICS, "--dt", 1200)
    coriolis = 2 * 7.292115e-5 * np.sin(np.radians(latitude))
    expected = 8 + 1j + (-3 - 1j) * np.exp(-1j * coriolis * out["time"])
    np.testing.assert_allclose(out["u"][:, -5] + 1j * out["v"][:, -5], expected, atol=1e-5)


NUDGED = {"ta": "temperature", "theta": "theta", "thetal": "theta", "ua": "u", "va": "v"}


@pytest.mark.parametrize("name", [*NUDGED, "qv", "qt", "rv", "rt"])
def test_nudging_decays_exponentially(scm, name):
    field, target = NUDGED.get(name, "q"), 290 if name[0] == "t" else 10 if name in NUDGED else 1e-3
    out = scm(make_case({f"nudging_{name}": 7200}, **{f"{name}_nud": target + 0 * Z}), *NO_PHYSICS)
    moved, inside = change(out, field, top=3000)
    distance = target / (1 + target * (name[0] == "r")) - out[field][0, inside]
    np.testing.assert_allclose(moved, distance * (1 - np.exp(-1)), rtol=1e-4, atol=3e-6 * target)


@pytest.mark.parametrize(("limit", "value"), [("zh", 2000), ("z", 2000), ("pa", PRESSURE[20]), ("p", PRESSURE[20])])
def test_nudging_acts_above_its_limit(scm, limit, value):
    out = scm(make_case({"nudging_va": 7200, f"{limit}_nudging_va": value}, va_nud=1 + 0 * Z), *NO_PHYSICS)
    moved, inside = change(out, "v")
    np.testing.assert_allclose(moved, (out["height"][0, inside] > 2000) * (1 - np.exp(-1)), atol=1e-5)


@pytest.mark.parametrize("word", ["constant", "coefficient"])
def test_nudging_with_a_profile_of_rates(scm, word):
    out = scm(make_case({"nudging_va": -1}, va_nud=1 + 0 * Z, **{f"nudging_{word}_va": 1e-7 * Z}), *NO_PHYSICS)
    moved, inside = change(out, "v")
    np.testing.assert_allclose(moved, 1 - np.exp(-1e-7 * out["height"][0, inside] * 2 * HOUR), atol=1e-3)


def test_surface_pressure_follows_the_case(scm):
    out = scm(make_case(ps_forc=(1e5, 99000)), *NO_PHYSICS)
    np.testing.assert_allclose(out["pressure_hl"][:, -1], 1e5 - 1000 * out["time"] / (2 * HOUR), atol=5)


# ---- Sun and surface ----


def test_the_sun_of_date_and_place(scm):
    """At the equinox it is 0.996 au away, and true noon comes 7.5 minutes late."""
    out = scm(make_case({"radiation": "on"}, lat=60, lon=75), "--output-interval", 60)
    hour_angle = np.radians(15 * (6 + 5 + (out["time"][1:] - 30) / HOUR - 12 - 7.5 / 60))
    np.testing.assert_allclose(out["flux_dn_sw"][1:, 0], 1361 / 0.996**2 * 0.5 * np.cos(hour_angle), rtol=0.01)


def test_the_season_follows_the_date(scm):
    out = scm(make_case({"radiation": "on"}), "--steps=1", "--outputs=day_of_year")
    assert out["day_of_year"][-1] == pytest.approx(31 + 28 + 19.25, abs=1)


def test_a_prescribed_sun_albedo_and_emissivity(scm):
    out = scm(make_case({"radiation": "on"}, sza=60, i0=800, alb=0.3, emis=0.9, ts_forc=310), "--steps", 1)
    last = {name: values[-1] for name, values in out.items()}
    assert last["flux_dn_sw"][0] == pytest.approx(400, rel=1e-4)
    assert last["flux_up_sw"][-1] == pytest.approx(0.3 * last["flux_dn_sw"][-1], rel=1e-4)
    assert last["flux_up_lw"][-1] == pytest.approx(0.9 * 5.670374e-8 * 310**4 + 0.1 * last["flux_dn_lw"][-1], rel=2e-3)


DENSITY = 1e5 / (R_DRY * 300)


@pytest.mark.parametrize(
    ("mode", "fluxes"),
    [
        ("surface_flux", {"hfss": (0, 200), "hfls": 100}),
        *(
            ("kinematic", {"wpthetap_s": (0, 200 / DENSITY / CP), name: 100 / DENSITY / LATENT_VAPORISATION})
            for name in ("wpqvp_s", "wpqtp_s", "wprvp_s", "wprtp_s")
        ),
    ],
)
def test_prescribed_fluxes_fill_the_column(scm, mode, fluxes):
    switches = {"surface_forcing_temp": mode, "surface_forcing_moisture": mode}
    out = scm(make_case(switches, ua=0 * Z, ts_forc=None, **fluxes))
    tolerance = 2e-3 if mode == "surface_flux" else 1e-2  # the air at the ground warms
    assert column_gain(out, CP * out["temperature"]) == pytest.approx(100 * 2 * HOUR, rel=tolerance)
    assert column_gain(out, LATENT_VAPORISATION * out["q"]) == pytest.approx(100 * 2 * HOUR, rel=tolerance)


@pytest.mark.parametrize("surface", ["land", "ocean", "landice"])
def test_roughness_gives_the_logarithmic_law(scm, surface):
    switches = {"surface_type": surface, "surface_forcing_wind": "z0"}
    switches |= dict.fromkeys(("surface_forcing_temp", "surface_forcing_moisture"), "surface_flux")
    out = scm(make_case(switches, z0=0.02, hfss=0, hfls=0), "--steps", 1)
    assert out["friction_velocity"][-1] == pytest.approx(0.4 * 5 / np.log(out["height"][0, -1] / 0.02), rel=0.01)


def test_a_prescribed_friction_velocity(scm):
    out = scm(make_case({"surface_forcing_wind": "ustar"}, ustar=0.2))
    assert column_gain(out, out["u"]) == pytest.approx(-DENSITY * 0.2**2 * 2 * HOUR, rel=0.03)


@pytest.mark.parametrize("surface", ["land", "ocean"])
def test_evaporation_follows_beta_and_soil_water(scm, surface):
    def evaporation(mode, **variables):
        case = make_case({"surface_type": surface, "surface_forcing_moisture": mode}, ua=20 + 0 * Z, **variables)
        return scm(case, "--steps", 1, "--dt", 1)["evaporation"][-1]

    wet = evaporation("beta", beta=1)
    assert wet > 0 and evaporation("beta", beta=0) == 0
    assert evaporation("beta", beta=0.5) == pytest.approx(evaporation("beta", beta=0.99) / 2, rel=0.05)
    assert evaporation("mrsos", mrsos_forc=11.25) == evaporation("beta", beta=0.5)
    assert evaporation("beta", beta=1, z0h=1e-7) < 0.85 * wet
    assert evaporation("beta", beta=1, z0q=1e-7) < 0.85 * wet


def test_a_surface_temperature_in_either_form(scm):
    out = scm(make_case({"surface_forcing_temp": "thetas"}, ps=9e4, thetas_forc=(300, 304)))
    np.testing.assert_allclose(
        out["skin_temperature"][1:], (300 + (out["time"][1:] - 300) / 1800) * 0.9 ** (2 / 7), rtol=1e-6
    )


FREE = {"radiation": "on", "surface_forcing_temp": "none", "surface_forcing_moisture": "none"}


def test_free_land_passes_what_it_receives_to_its_soil(scm):
    case = make_case(FREE, ts_forc=None, ts=295, lon=90, mrsos=10)
    out = scm(case, "--outputs=surface_net_heat_flux,ground_heat_flux,soil_temperature,evaporation")
    assert out["skin_temperature"][0] == 295 < out["skin_temperature"][-1] - 1
    assert out["soil_temperature"][-1, 0] > 295.5 and out["evaporation"][-1] > 0
    np.testing.assert_allclose(out["ground_heat_flux"], out["surface_net_heat_flux"], atol=0.01)


@pytest.mark.parametrize(("flags", "depth", "export"), [((), 10, 0), (("--slab", 0.5, "--heat-export", 40), 0.5, 40)])
def test_a_free_sea_keeps_what_it_receives(scm, flags, depth, export):
    out = scm(make_case(FREE | {"surface_type": "ocean"}, ts_forc=None, ts=295, lon=90), *flags)
    received = (out["surface_net_heat_flux"][1:].mean() - export) * 2 * HOUR
    assert 4.18e6 * depth * (out["skin_temperature"][-1] - 295) == pytest.approx(received, rel=1e-3)


@pytest.mark.parametrize("surface", ["seaice", "landice"])
def test_free_ice_is_bright_and_no_warmer_than_melting(scm, surface):
    out = scm(make_case(FREE | {"surface_type": surface}, ts_forc=None, ts=270, lon=90))
    assert 271 < out["skin_temperature"].max() <= 273.151
    assert out["flux_up_sw"][-1, -1] > 0.4 * out["flux_dn_sw"][-1, -1]


def test_the_component_surface_follows_a_given_sea_temperature(scm):
    case = make_case({"radiation": "on", "surface_type": "ocean"}, ts_forc=(300, 304), beta=1)
    out = scm(case, "--components=physics,surface")
    np.testing.assert_allclose(out["skin_temperature"], 300 + out["time"] / 1800, atol=0.02)


def test_a_slab_takes_the_albedo_that_is_set_or_swept(scm):
    swept, single = (
        scm("rce", "--slab=1", "--steps=1", f) for f in ("--sweep=sw_albedo=0.1,0.3", "--set=sw_albedo=0.3")
    )
    albedo = swept["flux_up_sw"][-1, :, -1] / swept["flux_dn_sw"][-1, :, -1]
    np.testing.assert_allclose(albedo, swept["swept_sw_albedo"], rtol=1e-4)
    assert_same_bits({"up": swept["flux_up_sw"][:, 1]}, {"up": single["flux_up_sw"]})


# ---- Any schemes, in any order ----


@pytest.mark.parametrize(
    "flags",
    [
        ("--components=physics",),
        ("--components=sorad,turbulence",),
        ("--set=order=radiation,turbulence,gwd,cloud,convection",),
    ],
)
def test_the_temperature_follows_every_scheme_once(scm, flags):
    out = scm("rce", "--steps", 12, "--output-interval", HOUR, "--set=u=10", "--set=orography_std=500", *flags)
    schemes = ("gwd", "convection", "cloud", "turbulence", "sorad", "irrad")
    heating = sum(out.get(f"dtdt_{name}", 0) for name in schemes)
    np.testing.assert_allclose(np.diff(out["temperature"], axis=0), HOUR * heating[1:], atol=1e-4)


def test_another_order_changes_the_run_without_radiation_too(scm):
    case = make_case(qv=0.02 * (Z < 1300), beta=1, ts_forc=303)
    default, other = scm(case), scm(case, "--set=order=turbulence,moist")
    assert 0 < abs(default["temperature"] - other["temperature"]).max() < 1


def test_carried_fields_move_with_the_air(scm):
    """Rain forms in one step. In the next, its column changes by the schemes' tendencies and by vertical motion."""
    case = make_case({"forc_wa": 1}, wa=0.5 + 0 * Z, qv=0.025 * (abs(Z - 2000) < 500))
    out = scm(
        case,
        "--components=microphysics",
        "--steps=3",
        "--dt=10",
        "--output-interval=10",
        "--outputs=dqrdt_microphysics",
    )
    moved = out["q_rain"][-1] - out["q_rain"][-2] - 10 * out["dqrdt_microphysics"][-1]
    z, mass = out["height"][-1], np.diff(out["pressure_hl"][-1])
    assert (moved * z * mass).sum() / (out["q_rain"][-2] * mass).sum() == pytest.approx(0.5 * 10, rel=0.2)


def test_the_librarys_sun_starts_at_the_cases_date_and_place(scm):
    case = make_case({"radiation": "on"}, lat=60, lon=75)
    theirs, ours = scm(case, "--components=sun,physics"), scm(case)
    np.testing.assert_allclose(theirs["flux_dn_sw"][:, 0], ours["flux_dn_sw"][:, 0], rtol=2e-3)


def test_tracers_are_recorded_and_stay_uniform(scm):
    out = scm(make_case({"forc_wa": 1}, wa=-0.02 + 0 * Z), "--set=tracers=1,3", "--steps", 5)
    np.testing.assert_allclose(out["tracers"][-1], np.outer([1, 3], np.ones(50)), rtol=1e-6)


# ---- Equilibrium, ensembles and output ----


def test_the_built_in_case_starts_like_rcemip(scm, data):
    ours, theirs = (scm(case, "--steps", 1) for case in ("rce", data / "cases/RCEMIP_SST300_SCM_driver.nc"))
    np.testing.assert_allclose(ours["temperature"][0], theirs["temperature"][0], atol=0.1)
    np.testing.assert_allclose(ours["q"][0], theirs["q"][0], atol=1e-5)
    assert ours["flux_dn_sw"][1, 0] == pytest.approx(409.6, abs=0.1)


def test_the_built_in_case_has_rcemips_gases(scm):
    gases = (
        f"--set={gas}" for gas in ("co2_vmr=348e-6", "ch4_vmr=1650e-9", "n2o_vmr=306e-9", "cfc11_vmr=0", "cfc12_vmr=0")
    )
    assert_same_bits(scm("rce", "--steps", 1), scm("rce", "--steps", 1, *gases))


def test_air_and_slab_gain_what_enters_at_the_top(scm):
    out = scm("rce", "--slab", 1, "--heat-export", 30, "--days", 3, "--dt", 600)
    air = CP * out["temperature"] + LATENT_VAPORISATION * out["q"] - 3.337e5 * out["q_ice"]
    gained = column_gain(out, air) + 4.18e6 * (out["skin_temperature"][-1] - 300)
    net = out["flux_dn_sw"] - out["flux_up_sw"] + out["flux_dn_lw"] - out["flux_up_lw"]
    assert gained / (3 * 86400) == pytest.approx(net[1:, 0].mean() - 30, abs=0.05)


def test_each_member_equals_its_single_run(scm):
    sweeps = {
        "turbulence.gustiness": [1.1, 1.3],
        "co2_vmr": [3e-4, 6e-4],
        "skin_temperature": np.linspace(300, 304, 17),
    }
    flags = ("--steps", 30, "--slab", 1)
    asked = "turbulence.gustiness=1.1,1.3", "co2_vmr=3e-4,6e-4", "skin_temperature=300:304:17"
    members = scm("rce", *flags, "--threads", 2, *(f"--sweep={sweep}" for sweep in asked))
    assert len(np.unique(members["temperature"][-1], axis=0)) == 68
    for member in (0, 26, 67):
        values = (sweep[i] for sweep, i in zip(sweeps.values(), np.unravel_index(member, (2, 2, 17)), strict=True))
        single = scm("rce", *flags, *(f"--set={name}={value}" for name, value in zip(sweeps, values, strict=True)))
        del single["time"], single["time_bounds"]
        assert_same_bits({name: members[name][:, member] for name in single}, single)


def test_paired_sweeps_go_in_step(scm):
    out = scm("rce", "--steps", 1, "--paired", "--sweep=skin_temperature=290,295,299", "--sweep=sw_albedo=0.1:0.3:3")
    assert list(out["skin_temperature"][-1]) == [290, 295, 299]
    np.testing.assert_allclose(out["flux_up_sw"][-1, :, -1] / out["flux_dn_sw"][-1, :, -1], [0.1, 0.2, 0.3], rtol=1e-4)


def test_records_are_means_and_do_not_change_the_run(scm):
    each = scm("rce", "--steps", 7, "--output-interval", 300)
    few = scm("rce", "--steps", 7, "--output-interval", 1500, "--outputs", "precip,heat_diffusivity")
    assert (
        list(few["time"]) == [0, 1500, 2100] and few["temperature"][-1].tobytes() == each["temperature"][-1].tobytes()
    )
    rain = each["precip"]
    np.testing.assert_allclose(few["precip"], [rain[1], rain[1:6].mean(), rain[6:].mean()], rtol=1e-6)
    assert {"height", "cloud_cover", "u", "heat_diffusivity"} <= set(few) and "evaporation" not in few


def test_cloud_cover_without_radiation(scm):
    out = scm(make_case(qv=np.where(abs(Z - 1000) < 300, 0.02, 0)), "--steps", 2)
    assert "flux_up_lw" not in out and np.all(out["cloud_cover"] > 0.99)


def test_progress_shows_on_a_terminal_only(command):
    ours, theirs = pty.openpty()
    words = arguments(command, "rce", "--steps", 20)
    subprocess.run([command.program, *words], cwd=command.folder, stderr=theirs, check=True)
    os.close(theirs)
    assert b"of 20 steps" in os.read(ours, 1 << 16)
    os.close(ours)
    assert "steps" not in command.ok(*words).stderr


@pytest.mark.parametrize("decode_times", [True, False])
def test_pictures_of_an_ensemble(scm, tmp_path, decode_times):
    out = scm("rce", "--days", 0.25, "--sweep", "skin_temperature=299,301")
    run = xr.load_dataset(tmp_path / "out.nc", decode_times=decode_times)
    section, series = (panel for panel in plot.overview(run, ["q", "precip"], top=10).axes if panel.get_title())
    assert section.get_ylabel() == "height (km)" and 8 < section.get_ylim()[1] <= 10
    np.testing.assert_allclose(
        series.lines[1].get_xydata(), np.c_[out["time"] / HOUR, out["precip"][:, 1] * 86400], rtol=1e-6
    )
    line = plot.overview(run, ["flux_up_lw"], "profile").axes[0].lines[0].get_xydata()
    assert line[-1] == pytest.approx([out["flux_up_lw"][:, 0, -1].mean(), 0], rel=1e-5)
    plt.close("all")


def test_a_mass_flux_is_not_drawn_as_a_depth_of_water(scm, tmp_path):
    out = scm("rce", "--days", 0.25, "--outputs", "shallow_mass_flux")
    axes = plot.overview(xr.load_dataset(tmp_path / "out.nc"), ["shallow_mass_flux"], "profile").axes[0]
    assert "kg m-2 s-1" in axes.get_title()
    assert axes.lines[0].get_xdata().max() == pytest.approx(out["shallow_mass_flux"].mean(0).max(), rel=1e-5)
    plt.close("all")


@pytest.mark.parametrize("order", [("lev", "y", "x"), ("x", "y", "lev")])
def test_zonal_means_in_any_layout(order):
    latitude, pressure = xr.DataArray([-60.0, 0, 30], dims="y"), xr.DataArray([1e5, 7e4, 5e4, 2e4, 0], dims="ilev")
    field = xr.DataArray([1, 2, 3, 4], dims="lev") * (100 + latitude) + xr.DataArray([-1, 1], dims="x")
    run = xr.Dataset({"lat": latitude, "a": field.transpose(*order), "pressure_hl": pressure + 0 * field.isel(lev=0)})
    axes = plot.overview(run, ["a"]).axes[0]
    np.testing.assert_allclose(axes.collections[0].get_array().reshape(4, 3), np.outer([1, 2, 3, 4], [40, 100, 130]))
    assert axes.get_ylim() == (850, 100)
    with pytest.raises(ValueError, match="does not vary in time"):
        plot.section(run, "a")
    plt.close("all")
