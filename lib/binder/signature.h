/* A function's signature, parsed. plan/function.h describes the language. */
#pragma once

#include "base/type.h"

typedef uint32_t KindSet;
#define KIND_BIT(kind) ((KindSet)1 << (kind))
#define ALL_KINDS (KIND_BIT(WS_STRUCT + 1) - 1)

/* A set of types. That of a lambda is empty. */
typedef struct Pattern {
    KindSet kinds;
    const ws_type *type; /* if there is just one */
    bool is_generic;     /* T */
    bool in_array;       /* the set is of arrays, and the rest describes their elements */
} Pattern;

typedef struct Parameter {
    Pattern pattern;
    Bytes text;              /* the pattern, as it was written */
    const char *default_sql; /* the SQL for a missing argument, or NULL */
    bool is_constant;
} Parameter;

typedef struct Signature {
    LIST(Parameter) parameters;
    int required_count;
    bool is_variadic;

    KindSet generic_kinds; /* what T may be */
    Pattern result;
    int result_argument; /* n for $n, and otherwise 0 */
} Signature;

const Signature *signature_parse(Context *cx, const char *text);

bool signature_takes(const Signature *signature, int arg_count);
const Parameter *signature_parameter(const Signature *signature, int index);
bool pattern_matches(const Pattern *pattern, const ws_type *type);
