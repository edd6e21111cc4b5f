/* DEFINE_STAGES for derivatives on the CPU. */
#ifndef GRIDDED_COMP_DERIVATIVES_DEFINE_STAGES_H
#define GRIDDED_COMP_DERIVATIVES_DEFINE_STAGES_H

template <auto kernel, class Result, class Column, class Options>
OPERATION void run_items(Result (*)(const Column *, const Options *, Step), const void *column, const void *values,
                         Step step, int items)
{
    const Options &options = DERIVED::options_from<Options>(values);
    for (; step.item < items; step.item++)
        kernel((const Column *)column, &options, step);
}

/* A chunk's solver is most of a step, so its tangent is worth inlining whole, though that takes longer to compile. */
template <auto kernel>
static __attribute__((flatten)) void run_inlined(const void *column, const void *values, Step step, int items)
{
    run_items<kernel>(kernel, column, values, step, items);
}

#if defined(WITH_TANGENTS) && !defined(__SANITIZE_ADDRESS__) /* which would take a minute over it */
#define IS_INLINED(work) ((work) == PER_CHUNK)
#else
#define IS_INLINED(work) false
#endif

#define AS_STAGE(kernel, work) \
    static void kernel##_stage(const void *column, const void *options, Step step, int items) \
    { \
        if constexpr (IS_INLINED(work)) \
            run_inlined<kernel>(column, options, step, items); \
        else if constexpr ((work) != ESTIMATE) \
            run_items<kernel>(kernel, column, options, step, items); \
    }
#define AS_STAGE_FUNCTION(kernel, work) kernel##_stage,
#define DEFINE_STAGES(name, FIELDS, STAGES) \
    STAGES(AS_STAGE) \
    extern "C" const StageFunction STAGE_FUNCTIONS(name, TARGET)[] = {STAGES(AS_STAGE_FUNCTION)}

#endif
