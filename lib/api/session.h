/* The definitions of ws_engine and ws_session, and the entries of a session's catalog. */
#pragma once

#include "api/settings.h"
#include "base/thread_pool.h"
#include "base/value.h"
#include "jit/jit.h"
#include "plan/function.h"
#include "wholestage/function.h"
#include "wholestage/write.h"

#include <pthread.h>
#include <stdatomic.h>

struct ws_engine {
    ws_allocator allocator;
    atomic_int references;
    Jit *jit;
    ThreadPool *pool;
};

typedef enum EntryKind { ENTRY_PARAMETER, ENTRY_TABLE, ENTRY_FUNCTION } EntryKind;

/* A named parameter, table, view or function. Queries that use it keep it alive. */
typedef struct Entry {
    Context cx;
    atomic_int references;
    struct Entry *next;
    EntryKind kind;
    const char *name;

    const ws_type *type; /* of a parameter; NULL for one that is bound to text */
    Value value;
    const char *definition; /* the statement that created a view */
    const char *view;       /* the same if the view is a query; otherwise `table` has the rows */
    ws_table table;
    ws_input input; /* if the table is made from one */
    ws_function function;
    Function overload; /* through which the binder calls `function` */

    /* Of a view: the parameters that it kept when they were unbound, or NULL. Of such a parameter:
     * the rest of them. It holds a reference. */
    struct Entry *kept_parameters;
    bool is_new_view; /* it was created since the parameters were last unbound */

    /* An entry whose `table` holds the cached rows of this one. See api/cache.h. */
    struct Entry *cache;
    bool is_cache_pending; /* CACHE LAZY TABLE has not been loaded yet */
    LIST(const char *)
    dependencies; /* of a cache: the views and parameters that it was read from */
} Entry;

struct ws_session {
    ws_engine *engine;
    Settings settings;
    Entry *entries;
    Entry *loading_cache;       /* whose query is being prepared, or NULL */
    ws_cursor *load_cursor;     /* that a cache is being filled from, or NULL */
    pthread_mutex_t load_mutex; /* guards `load_cursor` */
    ws_file_resolver *resolver;
    ws_table_resolver *table_resolver;
    void *resolver_state;
    ws_insert_handler *insert_handler;
    void *insert_state;
    bool has_used_seed; /* since the last ws_session_advance_seed */
};

static inline const ws_allocator *session_allocator(const ws_session *session) {
    return &session->engine->allocator;
}

/* An empty entry with one reference, or NULL when out of memory. */
Entry *entry_create(const ws_session *session, EntryKind kind);
void entry_release(void *state); /* takes an Entry */

/* Adds a reference that lasts as long as `cx`. */
void entry_retain(Entry *entry, Context *cx);

/* NULL if there is none. It stays valid as long as `cx`. */
Entry *session_find(const ws_session *session, Context *cx, EntryKind kind, const char *name);

/* The same for a parameter in the text of a view, or of the statement if `view_name` is NULL. */
const Entry *session_find_parameter(const ws_session *session, Context *cx, const char *view_name,
                                    const char *name);

/* Does nothing if there is no such entry. */
void session_remove(ws_session *session, EntryKind kind, const char *name);

/* Adds or replaces the view that `sql` defines: by a query, or by files if `location` is given. */
WS_CHECKED ws_status session_add_view(ws_session *session, const char *name, Bytes sql,
                                      const ws_table_location *location, ws_error *error);

/* Resolves files to a table that lasts as long as `cx`; NULL without a resolver. */
const ws_table *session_open_files(const ws_session *session, Context *cx,
                                   ws_table_location location);
