/* Memory for the library and, on request, for the caller's fields. */
#include "gridded_comp/handle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, STAGGER = 29 * CACHE_LINE, STAGGERED_STARTS = 64 };

/* Aligned for any vector. Large blocks ask for huge pages, as the levels of a column lie many small pages apart. */
void *cp_allocate_host(size_t bytes)
{
    size_t alignment = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : CACHE_LINE;
    if (bytes > PTRDIFF_MAX - HUGE_PAGE)
        return NULL;
    bytes = (bytes / alignment + 1) * alignment;
    void *pointer = aligned_alloc(alignment, bytes);
#ifdef MADV_HUGEPAGE
    if (pointer && alignment == HUGE_PAGE)
        madvise(pointer, bytes, MADV_HUGEPAGE);
#endif
    return pointer;
}

colphys_status cp_allocate(colphys *h, colphys_memory memory, size_t bytes, void **pointer)
{
    if (memory != COLPHYS_HOST)
        return cp_gpu_allocate(h, memory, bytes, pointer);
    *pointer = cp_allocate_host(bytes);
    return *pointer ? COLPHYS_OK : cp_out_of_memory(h, bytes);
}

void cp_release(colphys *h, colphys_memory memory, void *pointer)
{
    if (memory == COLPHYS_HOST)
        free(pointer);
    else if (pointer)
        cp_gpu_release(h, memory, pointer);
}

colphys_status colphys_allocate(colphys *h, colphys_memory memory, size_t bytes, void **pointer)
{
    if (!h || !h->created)
        return COLPHYS_ERROR_USAGE;
    if (!pointer || (unsigned)memory > COLPHYS_PINNED)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "colphys_allocate needs a kind of memory and a place for the pointer");
    *pointer = NULL;
    Allocation *allocation = malloc(sizeof(Allocation));
    if (!allocation)
        return cp_out_of_memory(h, sizeof(Allocation));
    if (memory == COLPHYS_PINNED && colphys_gpu_count() == 0)
        memory = COLPHYS_HOST;
    /* Arrays that all started on a huge page would compete for the same few places in the caches. */
    bool staggered = memory == COLPHYS_HOST && bytes >= HUGE_PAGE / 2 && bytes <= PTRDIFF_MAX;
    size_t lead = staggered ? h->staggered++ % STAGGERED_STARTS * STAGGER : 0;
    colphys_status status = cp_allocate(h, memory, bytes ? lead + bytes : 1, pointer);
    if (status) {
        free(allocation);
        return status;
    }
    *pointer = (char *)*pointer + lead;
    *allocation = (Allocation){h->allocations, *pointer, lead, memory};
    h->allocations = allocation;
    return COLPHYS_OK;
}

colphys_status colphys_free(colphys *h, void *pointer)
{
    if (!h)
        return COLPHYS_ERROR_USAGE;
    if (!pointer)
        return COLPHYS_OK;
    for (Allocation **link = &h->allocations; *link; link = &(*link)->next) {
        Allocation *allocation = *link;
        if (allocation->pointer == pointer) {
            *link = allocation->next;
            cp_release(h, allocation->memory, (char *)pointer - allocation->lead);
            free(allocation);
            return COLPHYS_OK;
        }
    }
    return cp_fail(h, COLPHYS_ERROR_USAGE, "colphys_free was given memory that this handle did not allocate");
}

colphys_status colphys_copy(colphys *h, void *to, const void *from, size_t bytes)
{
    if (!h || !h->created)
        return COLPHYS_ERROR_USAGE;
    if (!to || !from)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "colphys_copy was given a NULL pointer");
    if (colphys_gpu_count() > 0)
        return cp_gpu_copy(h, to, from, bytes);
    memmove(to, from, bytes);
    return COLPHYS_OK;
}
