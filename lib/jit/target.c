/* The table of supported targets, and detection of the host's instruction set. */
#include "jit/target.h"

#define X86 "x86_64-unknown-linux-gnu"
#define ARM "aarch64-unknown-linux-gnu"

/* LLVM ends the process on a CPU name that it does not know, so only these reach it. */
static const Target named_targets[] = {
    {"x86-64", X86, "x86-64", ISA_BASELINE, 0},   {"x86-64-v2", X86, "x86-64-v2", ISA_BASELINE, 1},
    {"x86-64-v3", X86, "x86-64-v3", ISA_AVX2, 2}, {"x86-64-v4", X86, "x86-64-v4", ISA_AVX512, 3},
    {"aarch64", ARM, "generic", ISA_NEON, 0},
};

const char target_names[] = "native, x86-64, x86-64-v2, x86-64-v3, x86-64-v4 or aarch64";

static const Target *get_host_target(void) {
#ifdef __x86_64__
    static const Target hosts[] = {{"native", X86, nullptr, ISA_BASELINE, 0},
                                   {"native", X86, nullptr, ISA_BASELINE, 1},
                                   {"native", X86, nullptr, ISA_AVX2, 2},
                                   {"native", X86, nullptr, ISA_AVX512, 3}};
    return &hosts[(__builtin_cpu_supports("x86-64-v2") != 0) +
                  (__builtin_cpu_supports("x86-64-v3") != 0) +
                  (__builtin_cpu_supports("x86-64-v4") != 0)];
#else
    static const Target host = {"native", ARM, nullptr, ISA_NEON, 0};
    return &host;
#endif
}

const Target *target_find(const char *name) {
    if (!*name || strcmp(name, "native") == 0)
        return get_host_target();
    for (int i = 0; i < COUNT_OF(named_targets); i++)
        if (strcmp(name, named_targets[i].name) == 0)
            return &named_targets[i];
    return nullptr;
}

bool target_is_runnable(const Target *target) {
    const Target *host = get_host_target();
    return strcmp(target->triple, host->triple) == 0 && target->level <= host->level;
}
