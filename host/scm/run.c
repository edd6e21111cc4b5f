#include "scm/run.h"

#include "common/report.h"
#include "netcdf/handle.h"
#include "scm/air.h"
#include "scm/history.h"
#include "scm/surface.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LEVELS = 100, FEWEST_LEVELS = 10, MOST_DEFAULT_RECORDS = 600, PROGRESS_UPDATES = 500 };
#define LONG_CASE (5 * DAY)
#define THINNEST_SLAB 0.1 /* m; that of the component `surface` */

/* All times are in seconds. The last step and the last record may be shorter than the others. */
typedef struct Schedule {
    double duration, dt, radiation_interval;
    int64_t steps, steps_in_record;
} Schedule;

static double default_output_interval(double duration)
{
    static const double round_intervals[] = {600, 1800, 3600, 3 * 3600, 6 * 3600};
    for (size_t i = 0; i < sizeof round_intervals / sizeof *round_intervals; i++)
        if (duration <= MOST_DEFAULT_RECORDS * round_intervals[i])
            return round_intervals[i];
    return DAY * ceil(duration / (MOST_DEFAULT_RECORDS * DAY));
}

/* The step follows the case's own length, so that a shortened run is the start of the whole one. */
static Schedule make_schedule(const Case *c, const Flags *flags, const Experiment *e)
{
    bool is_long = c->duration > LONG_CASE;
    Schedule s = {c->duration, is_long ? 300 : 60, is_long ? 1800 : 300};
    if (flags->dt > 0)
        s.dt = flags->dt;
    if (flags->steps)
        s.duration = (double)flags->steps * s.dt;
    if (e->days > 0)
        s.duration = e->days * DAY;
    if (s.duration / s.dt > INT32_MAX)
        fail_usage("the run would take more than %d steps", INT32_MAX);
    s.steps = flags->steps ? flags->steps : (int64_t)fmax(ceil((s.duration - 0.01) / s.dt), 1);
    double interval = e->output_interval > 0 ? e->output_interval : default_output_interval(s.duration);
    s.steps_in_record = (int64_t)fmin(fmax(floor(interval / s.dt + 0.5), 1), (double)s.steps);
    return s;
}

static void note_ends_of_forcing(const Case *c, double duration)
{
    double start = 0, end = duration;
    for (int i = 0; i < PROFILES + NUMBERS; i++) {
        const Series *series = i < PROFILES ? &c->profiles[i] : &c->numbers[i - PROFILES];
        if (series->times > 1)
            start = fmax(start, series->time[0]), end = fmin(end, series->time[series->times - 1]);
    }
    if (start > 0)
        note("the forcing starts after %g hours, and until then has its first values", start / 3600);
    if (end < duration)
        note("the forcing ends after %g hours, and then keeps its last values", end / 3600);
}

static void apply_slab_flags(Case *c, const Experiment *e)
{
    Series *depth = &c->numbers[SLAB_DEPTH], *export = &c->numbers[HEAT_EXPORT];
    if (e->slab_depth > 0) {
        series_free(depth);
        *depth = series_constant(e->slab_depth);
        c->free_surface = true;
        if (e->slab_depth < THINNEST_SLAB)
            note("the slab counts as %g m deep, the least that it can be", THINNEST_SLAB);
    }
    if (!isnan(e->heat_export) && !depth->times)
        fail_usage("--heat-export needs --slab");
    if (!isnan(e->heat_export) || !export->times) {
        series_free(export);
        *export = series_constant(isnan(e->heat_export) ? 0 : e->heat_export);
    }
}

/* The caller frees it. A column has no use for gravity-wave drag, since the case sets its winds. */
static char *choose_components(const Case *c, const Flags *flags)
{
    const char *usual = c->radiation ? "physics,gwd=" : "physics,gwd=,radiation=";
    const char *chosen = flags->components ? flags->components : usual;
    bool has_surface = includes_field(chosen, "slab_depth");
    if ((c->free_surface || has_surface) && !includes_field(chosen, "cloud_cover"))
        fail("a slab or a free surface needs radiation, which is off");
    return text("%s%s", chosen, c->free_surface && !has_surface ? ",surface" : "");
}

static void integrate(Model *model, History *history, const Schedule *s)
{
    history_record(history, 0);
    for (int64_t done = 1; done <= s->steps; done++) {
        double start = (double)(done - 1) * s->dt, end = done == s->steps ? s->duration : (double)done * s->dt;
        double dt = done == s->steps && end - start < s->dt - 0.01 ? end - start : s->dt;
        model_step(model, start, dt);
        history_add(history, dt);
        if (done % s->steps_in_record == 0 || done == s->steps)
            history_record(history, end);
        if (done % (1 + s->steps / PROGRESS_UPDATES) == 0 || done == s->steps)
            progress(done, s->steps, "steps");
    }
}

static void run_case(Case *c, Flags *flags, const Experiment *e)
{
    int levels = e->levels ? e->levels : DEFAULT_LEVELS;
    if (levels < FEWEST_LEVELS)
        fail_usage("--levels needs at least %d", FEWEST_LEVELS);
    Schedule schedule = make_schedule(c, flags, e);
    note_ends_of_forcing(c, schedule.duration);
    char *components = choose_components(c, flags);
    Ensemble ensemble = ensemble_create(&e->sweeps, e->paired);
    if (includes_field(components, "slab_depth"))
        couple_surface(c, &flags->settings, &ensemble);
    else
        prescribe_surface(c);

    Physics physics = physics_create(flags, &ensemble, components, levels, schedule.radiation_interval);
    if (!physics.sky && !c->radiation)
        note("radiation is computed, as --components asks, although the case turns it off or prescribes it; "
             "'radiation=' after a suite leaves it out");
    Column column = column_create(c, levels);
    Model *model = model_create(c, &column, &physics);
    size_t records = (size_t)(2 + (schedule.steps - 1) / schedule.steps_in_record);
    History *history = history_create(model, components, records, schedule.dt);
    integrate(model, history, &schedule);
    history_commit(history);
    note_fewer_lanes(flags, colphys_last_run(physics.handle));

    model_free(model);
    column_free(&column);
    physics_free(&physics);
    ensemble_free(&ensemble);
    free(components);
}

static void free_case(Case *c)
{
    for (int i = 0; i < VARIABLES; i++)
        series_free(&c->initial[i]);
    for (int i = 0; i < PROFILES; i++)
        series_free(&c->profiles[i]);
    for (int i = 0; i < NUMBERS; i++)
        series_free(&c->numbers[i]);
    free(c->name);
}

void scm_run(const Experiment *e, const Flags *flags)
{
    load_constants();
    Flags left = *flags;
    Case c = strcmp(e->source, "rce") ? dephy_case(e->source, &left, &e->sweeps) : equilibrium_case();
    c.numbers[ORGANIZATION] = series_constant(0); /* a case starts at rest, as its large-eddy simulations do */
    apply_slab_flags(&c, e);
    run_case(&c, &left, e);
    free_case(&c);
}
