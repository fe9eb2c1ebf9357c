/* The built-in functions, by name. */
#pragma once

#include "binder/binder.h"
#include "binder/signature.h"

typedef struct Overload {
    const Function *function;
    const Signature *signature; /* NULL until library_find */
    bool is_try;
} Overload;

/* All the overloads of one name. */
typedef struct Overloads {
    const char *name;
    const Family *family;
    const Function
        *manual; /* the overload with the summary, or NULL if users cannot call the name */
    bool is_aggregate, is_ready;
    LIST(Overload) list;
} Overloads;

typedef LIST(const Overloads *) OverloadsList;

/* With aliases followed and signatures parsed, or NULL. */
const Overloads *library_find(Binder *binder, const char *name);

/* The same for a name that a user wrote. It fails with a suggestion. */
const Overloads *library_find_listed(Binder *binder, const char *name);

/* Every name that users can call, in alphabetical order. */
OverloadsList library_list(Binder *binder);
