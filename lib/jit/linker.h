/* Object files to callable code, through ORC. The caller serialises all calls. */
#pragma once

#include "ir/builder/program.h"

#include <llvm-c/LLJIT.h>

typedef struct Linker {
    LLVMOrcLLJITRef jit;
    ws_error reported; /* ORC tells why a look-up failed only to a callback */
} Linker;

/* Links the object, whose functions have these names, against the program's C functions alone. */
WS_CHECKED ws_status linker_add(Linker *linker, Bytes object, const Program *program,
                                const char *const *names, int pass_count, Pass **passes,
                                LLVMOrcResourceTrackerRef *tracker, ws_error *error);
void linker_remove(Linker *linker, LLVMOrcResourceTrackerRef tracker);
void linker_destroy(Linker *linker);

/* Lists the functions in /tmp/perf-PID.map, where perf looks for the names of generated code. */
void linker_write_perf_map(Bytes object, const char *const *names, Pass *const *passes, int count);
