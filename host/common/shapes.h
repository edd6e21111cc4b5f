#ifndef COLPHYS_SHAPES_H
#define COLPHYS_SHAPES_H

#include "colphys.h"

/* How many values a field of this colphys_shape has in the vertical. */
static inline int levels_in(int shape, int layers)
{
    return shape == COLPHYS_SURFACE ? 1 : layers + (shape == COLPHYS_INTERFACES) - (shape == COLPHYS_BETWEEN);
}

#endif
