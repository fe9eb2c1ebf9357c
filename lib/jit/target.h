/* The machine that code is generated for. */
#pragma once

#include "ir/builder/builder.h"

typedef struct Target {
    const char *name; /* as wholestage.cpu has it */
    const char *triple;
    const char *cpu; /* NULL for the host's own */
    InstructionSet isa;
    int level; /* among the targets of one triple */
} Target;

/* The host for "" or "native"; NULL for an unknown name. */
const Target *target_find(const char *name);
extern const char target_names[];

/* Whether this machine can run its code. Any target can be compiled for. */
bool target_is_runnable(const Target *target);

/* A register of 32-bit lanes; 64-bit values then take two, which hides latency. */
static inline int target_width(const Target *target) {
    return isa_register_bits(target->isa) / 32;
}
