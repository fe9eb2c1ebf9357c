/* Compiles programs to machine code, which a bounded cache keeps. Any thread may call. */
#pragma once

#include "ir/builder/program.h"
#include "jit/target.h"

typedef struct Jit Jit;

/* NULL when out of memory. It must outlive the contexts that it has compiled into. */
Jit *jit_create(const ws_allocator *allocator);
void jit_free(Jit *jit);
void jit_clear_cache(Jit *jit);

/* Compiles the passes that are left in the module, which stay callable as long as `cx` lasts. */
void jit_compile(Jit *jit, Context *cx, Program *program, const Target *target);
