/* A step of colphys as a custom call of XLA, for colphys.jax.
 *
 * A call's one attribute is the number of a recipe, which says what to run. Its buffers have the axes (band, level,
 * columns...). All state is among them, so a handle holds only scratch, and any idle one of that recipe will do.
 */
#include "colphys.h"
#include "host/xla/abi.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

/* What Python makes of a recipe. It keeps the handle and the names alive. */
typedef struct {
    colphys *handle;
    const char *const *names; /* the field of each operand, then of each result */
    int64_t states;           /* the last operands, which are also the first results */
    double dt;
    bool waits; /* or else the step is only queued on XLA's stream, and column_status tells how it went */
} Step;

typedef struct Worker {
    int64_t recipe, columns;
    void *stream; /* a GPU's worker stays with one stream, which orders the uses of its scratch */
    Step step;
    struct Worker *next;
} Worker;

typedef void MakeStep(int64_t recipe, int64_t columns, bool on_gpu, Step *step);

#pragma GCC visibility push(default)
void colphys_xla_connect(MakeStep *maker);
colphys *colphys_xla_retire(void);
XlaError *colphys_xla_on_cpu(const XlaFrame *frame);
XlaError *colphys_xla_on_gpu(const XlaFrame *frame);
#pragma GCC visibility pop

static MakeStep *make_step;
static Worker *idle_workers;
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

/* Takes an idle worker that is like `wanted`, or any if that is NULL. */
static Worker *take_idle(const Worker *wanted)
{
    pthread_mutex_lock(&idle_lock);
    Worker **link = &idle_workers;
    while (
        *link && wanted &&
        ((*link)->recipe != wanted->recipe || (*link)->columns != wanted->columns || (*link)->stream != wanted->stream))
        link = &(*link)->next;
    Worker *worker = *link;
    if (worker)
        *link = worker->next;
    pthread_mutex_unlock(&idle_lock);
    return worker;
}

static void make_idle(Worker *worker)
{
    pthread_mutex_lock(&idle_lock);
    worker->next = idle_workers;
    idle_workers = worker;
    pthread_mutex_unlock(&idle_lock);
}

static Worker *new_worker(Worker wanted, colphys_memory memory)
{
    make_step(wanted.recipe, wanted.columns, memory == COLPHYS_DEVICE, &wanted.step);
    Worker *worker = wanted.step.handle ? malloc(sizeof(Worker)) : NULL;
    if (worker)
        *worker = wanted;
    return worker;
}

static int64_t count_columns(const XlaBuffer *buffer)
{
    int64_t columns = 1;
    for (int64_t axis = 2; axis < buffer->rank; axis++)
        columns *= buffer->shape[axis];
    return columns;
}

static bool is_in_place(const Step *step, const XlaFrame *frame)
{
    for (int64_t i = 0; i < step->states; i++)
        if (frame->results.buffers[i]->data != frame->operands.buffers[frame->operands.count - step->states + i]->data)
            return false;
    return true;
}

static colphys_status take_step(const Worker *worker, const XlaFrame *frame, colphys_memory memory)
{
    const Step *step = &worker->step;
    const int64_t operands = frame->operands.count;
    colphys_status status = colphys_set_stream(step->handle, worker->stream);
    for (int64_t i = 0; i < operands + frame->results.count && !status; i++) {
        const XlaBuffer *buffer = i < operands ? frame->operands.buffers[i] : frame->results.buffers[i - operands];
        const colphys_view view = {
            .data = buffer->data,
            .type = buffer->type == XLA_FLOAT64 ? COLPHYS_FLOAT64 : COLPHYS_FLOAT32,
            .memory = (int32_t)memory,
            .column_stride = 1,
            .level_stride = worker->columns,
            .extra_stride = worker->columns * buffer->shape[1],
            .extent = (int32_t)buffer->shape[0],
        };
        status = colphys_bind(step->handle, step->names[i], &view);
    }
    if (status)
        return status;
    return step->waits ? colphys_run(step->handle, step->dt) : colphys_start(step->handle, step->dt, COLPHYS_RUN);
}

static XlaError *failure(const XlaFrame *frame, const char *message)
{
    XlaErrorRequest request = {{offsetof(XlaErrorRequest, code) + sizeof(int)}, message, XLA_INVALID_ARGUMENT};
    return frame->api->create_error(&request);
}

static XlaError *answer(const XlaFrame *frame, colphys_memory memory)
{
    const XlaExtension *question = frame->header.extensions;
    if (question && question->type == XLA_METADATA_EXTENSION) {
        question->metadata->version = (XlaVersion){{sizeof(XlaVersion)}, XLA_MAJOR_VERSION, frame->api->version.minor};
        question->metadata->traits = 0;
        return NULL;
    }
    XlaStreamRequest request = {{sizeof request}, frame->context};
    XlaError *error = memory == COLPHYS_DEVICE ? frame->api->get_stream(&request) : NULL;
    const Worker wanted = {.recipe = *(const int64_t *)frame->attributes.scalars[0]->value,
                           .columns = count_columns(frame->results.buffers[0]),
                           .stream = request.stream};
    if (error || wanted.columns == 0)
        return error;
    Worker *worker = take_idle(&wanted);
    if (!worker)
        worker = new_worker(wanted, memory);
    if (!worker)
        return failure(frame, "colphys has no handle for this call: memory ran out, or another process traced it");
    if (!is_in_place(&worker->step, frame))
        error = failure(frame, "XLA did not give colphys its state in place; "
                               "try XLA_FLAGS=--xla_gpu_enable_dynamic_slice_fusion=false");
    else if (take_step(worker, frame, memory))
        error = failure(frame, colphys_message(worker->step.handle));
    make_idle(worker);
    return error;
}

void colphys_xla_connect(MakeStep *maker)
{
    make_step = maker;
}

/* Forgets one idle worker, and returns its handle for Python to destroy; NULL if there is none. */
colphys *colphys_xla_retire(void)
{
    Worker *worker = take_idle(NULL);
    colphys *handle = worker ? worker->step.handle : NULL;
    free(worker);
    return handle;
}

XlaError *colphys_xla_on_cpu(const XlaFrame *frame)
{
    return answer(frame, COLPHYS_HOST);
}

XlaError *colphys_xla_on_gpu(const XlaFrame *frame)
{
    return answer(frame, COLPHYS_DEVICE);
}
