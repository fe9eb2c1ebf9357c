/* Builds a string in lanes from fragments, which a sink then copies straight to its output. */
#pragma once

#include "base/buffer.h"
#include "ir/expression/emit.h"

typedef struct Fragments {
    Ir *ir;
    LIST(Lanes) done;
    /* Constant text is buffered, so that adjacent texts with the same mask become one fragment. */
    Buffer text;
    Mask text_shown;
} Fragments;

static inline Fragments fragments_start(Ir *ir) {
    return (Fragments){.ir = ir, .text = {.cx = ir->cx}};
}

/* Each adds to the lanes of the mask only. A string may be unmaterialized, and its NULLs are
 * ignored. */
void fragments_add(Fragments *fragments, Lanes string, Mask shown);
void fragments_add_text(Fragments *fragments, Bytes text, Mask shown);

Lanes fragments_finish(Fragments *fragments);
