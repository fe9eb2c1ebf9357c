/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/registry.h"

extern const Function hash_functions[], digest_functions[];

static const Function *const tables[] = {hash_functions, digest_functions, nullptr};

const Family hash_family = {"Hashes and digests", tables};
