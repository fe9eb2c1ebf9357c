/* ROWS and RANGE frames: their checks, and the expressions for their bounds. */
#pragma once

#include "binder/scope.h"

/* Sets the frame of `call`, or the default one. For each RANGE bound with an offset, it appends the
 * expressions of FrameBound.key and FrameBound.limit to `inputs`. */
void bind_frame(Binder *binder, const WindowSpec *window, ExprList sort_keys, WindowCall *call,
                ExprList *inputs);
