/* Constants that describe the session. */
#include "binder/bind.h"

#include <pwd.h>
#include <unistd.h>

/* As Java, this gives "?" for an account without a name. */
static Expr *bind_user(Binder *binder, Expr *) {
    enum { ENTRY_SIZE = 16384 };
    char *storage = context_alloc(bind_context(binder), ENTRY_SIZE);
    struct passwd entry, *found = nullptr;
    getpwuid_r(geteuid(), &entry, storage, ENTRY_SIZE, &found);
    return bind_literal(binder, TYPE(STRING), value_bytes(bytes_of(found ? found->pw_name : "?")));
}

const Function environment_functions[] = {
    {.name = "current_user",
     .signature = "-> string",
     .bind = bind_user,
     .summary = "The name of the account that runs the process.",
     .example = "length(current_user()) > 0"},
    {.name = "user", .alias_of = "current_user"},
    {.name = "session_user", .alias_of = "current_user"},
    {.name = "current_schema",
     .signature = "-> string",
     .expansion = "'default'",
     .summary = "The name of the only schema.",
     .example = "current_schema()"},
    {.name = "current_database", .alias_of = "current_schema"},
    {.name = "current_catalog",
     .signature = "-> string",
     .expansion = "'spark_catalog'",
     .summary = "The name of the only catalog.",
     .example = "current_catalog()"},
    {.name = "version",
     .signature = "-> string",
     .expansion = "'4.1.2 f0bb2e6a47d0ebda424ffd633fcea8644a597954'",
     .summary = "The release and the revision of Spark whose results wholestage gives.",
     .example = "version()"},
    {},
};
