/* Engines, sessions, and the views, inputs, functions and parameters that a session knows by name.
 */
#include "api/session.h"

#include "api/cache.h"
#include "api/input_table.h"
#include "base/memory.h"
#include "row/convert.h"
#include "row/nested.h"
#include "sql/lexer.h"

#include <inttypes.h>
#include <strings.h>

/* Engines */

ws_status ws_engine_create(const ws_allocator *allocator, ws_engine **engine, ws_error *error) {
    ws_allocator chosen = allocator_or_default(allocator);
    Jit *jit = jit_create(&chosen);
    ThreadPool *pool = thread_pool_create(&chosen);
    *engine = jit && pool ? memory_zeroed(&chosen, sizeof **engine) : nullptr;
    if (!*engine) {
        if (jit)
            jit_free(jit);
        if (pool)
            thread_pool_free(pool);
        return error_out_of_memory(error);
    }
    **engine = (ws_engine){chosen, 1, jit, pool};
    return WS_OK;
}

void ws_engine_free(ws_engine *engine) {
    if (!engine || atomic_fetch_sub(&engine->references, 1) > 1)
        return;
    thread_pool_free(engine->pool);
    jit_free(engine->jit);
    memory_release(&engine->allocator, engine);
}

void ws_engine_clear_cache(ws_engine *engine) {
    jit_clear_cache(engine->jit);
}

/* Entries */

Entry *entry_create(const ws_session *session, EntryKind kind) {
    Entry *entry = memory_zeroed(session_allocator(session), sizeof *entry);
    if (entry) {
        *entry = (Entry){.references = 1, .kind = kind};
        context_init(&entry->cx, session_allocator(session));
    }
    return entry;
}

void entry_retain(Entry *entry, Context *cx) {
    entry->references++;
    context_defer(cx, entry_release, entry);
}

static void free_entry(Entry *entry) {
    if (entry->function.free)
        entry->function.free(entry->function.state);
    if (entry->input.free)
        entry->input.free(entry->input.state);
    if (entry->table.free)
        entry->table.free(entry->table.state);
    context_destroy(&entry->cx);
    memory_release(&entry->cx.allocator, entry);
}

void entry_release(void *state) {
    for (Entry *entry = state, *kept; entry && --entry->references == 0; entry = kept) {
        kept = entry->kept_parameters;
        free_entry(entry);
    }
}

static bool is_named(const Entry *entry, EntryKind kind, const char *name) {
    return entry->kind == kind && (kind == ENTRY_PARAMETER ? strcmp(entry->name, name) == 0
                                                           : names_match(entry->name, name));
}

Entry *session_find(const ws_session *session, Context *cx, EntryKind kind, const char *name) {
    Entry *entry = session->entries;
    while (entry && !is_named(entry, kind, name))
        entry = entry->next;
    if (entry) {
        entry_retain(entry, cx);
        cache_record_dependency(session, cx, entry);
    }
    return entry;
}

const Entry *session_find_parameter(const ws_session *session, Context *cx, const char *view_name,
                                    const char *name) {
    const Entry *entry = view_name ? session_find(session, cx, ENTRY_TABLE, view_name) : nullptr;
    while (entry && !is_named(entry, ENTRY_PARAMETER, name))
        entry = entry->kept_parameters;
    return entry ? entry : session_find(session, cx, ENTRY_PARAMETER, name);
}

void ws_session_clear_parameters(ws_session *session) {
    Entry *parameters = nullptr;
    for (Entry **link = &session->entries, *entry; (entry = *link);) {
        if (entry->kind == ENTRY_PARAMETER) {
            *link = entry->next;
            entry->kept_parameters = parameters;
            parameters = entry;
        } else {
            link = &entry->next;
        }
    }
    for (Entry *entry = session->entries; entry; entry = entry->next) {
        if (parameters && entry->is_new_view) {
            entry->kept_parameters = parameters;
            parameters->references++;
        }
        entry->is_new_view = false;
    }
    entry_release(parameters);
}

void session_remove(ws_session *session, EntryKind kind, const char *name) {
    Entry **link = &session->entries;
    while (*link && !is_named(*link, kind, name))
        link = &(*link)->next;
    Entry *entry = *link;
    if (entry) {
        cache_invalidate(session, entry);
        *link = entry->next;
        entry_release(entry);
    }
}

/* What a new entry is made from. All of it is the caller's, and is copied. */
typedef struct EntrySource {
    const ws_session *session;
    Entry *entry;
    EntryKind kind;
    const char *name;
    const ws_vector *values;
    int64_t index;
    Bytes text;
    const ws_input *input;
    const ws_table *table;
    const ws_table_location *location;
    const ws_function *function;
} EntrySource;

/* Checks the caller's description, and copies what it points to. */
static void copy_table(Context *cx, ws_table *table) {
    if (!table->schema || table->schema->kind != WS_STRUCT)
        context_check(cx, error_invalid(&cx->error, "An input's schema must be a struct type."));
    if (table->format != WS_COLUMNS && table->format != WS_ROWS)
        context_check(
            cx, error_invalid(&cx->error, "An input's format must be WS_COLUMNS or WS_ROWS."));
    if (!table->open_split || table->split_count < 0)
        context_check(
            cx,
            error_invalid(&cx->error, "A table needs open_split, and a split_count of 0 or more."));
    table->schema = type_copy(cx, table->schema);
    if (table->label)
        table->label = context_string(cx, bytes_of(table->label));
    if (table->statistics)
        table->statistics = context_copy(
            cx, table->statistics, (size_t)table->schema->field_count * sizeof *table->statistics);
}

static ws_table open_view_files(const ws_session *session, Context *cx,
                                const ws_table_location *location) {
    if (!location->path) /* as in Spark, a schema alone is an empty table */
        return (ws_table){.schema = type_copy(cx, location->schema), .format = WS_COLUMNS};
    const ws_table *files = session_open_files(session, cx, *location);
    if (!files)
        context_fail(cx, WS_NO_POSITION, "DATA_SOURCE_NOT_FOUND",
                     "The session has no resolver for the format %.200s with these options.",
                     location->format);
    ws_table table = *files;
    table.free = nullptr; /* `cx` calls it */
    return table;
}

/* The overload's name is quoted, so that no rule mistakes it for a built-in function. */
static void copy_function(Entry *entry) {
    Context *cx = &entry->cx;
    ws_function *function = &entry->function;
    if (!function->result_type || !function->call)
        context_check(cx, error_invalid(&cx->error, "A function needs result_type and call."));
    function->result_type = type_copy(cx, function->result_type);
    entry->overload = (Function){.name = context_format(cx, "`%s`", entry->name),
                                 .nulls = NULLS_PASSED,
                                 .is_volatile = function->is_nondeterministic,
                                 .user_function = function};
}

static void fill_entry(void *state) {
    const EntrySource *source = state;
    Entry *entry = source->entry;
    Context *cx = &entry->cx;
    entry->name = context_string(cx, bytes_of(source->name));
    if (source->input || source->table) {
        copy_table(cx, &entry->table);
    } else if (source->function) {
        copy_function(entry);
    } else if (source->values) {
        entry->type = type_copy(cx, source->values->type);
        entry->value =
            value_copy(cx, entry->type, vector_get_value(cx, source->values, source->index));
    } else if (source->kind == ENTRY_TABLE) {
        entry->definition = context_string(cx, source->text);
        if (source->location)
            entry->table = open_view_files(source->session, cx, source->location);
        else
            entry->view = entry->definition;
        entry->is_new_view = entry->view;
    } else {
        entry->value = value_bytes(bytes_of(context_string(cx, source->text)));
    }
}

static ws_status add_entry(ws_session *session, EntrySource source, ws_error *error) {
    Entry *entry = source.entry = entry_create(session, source.kind);
    source.session = session;
    if (!entry) {
        if (source.input && source.input->free)
            source.input->free(source.input->state);
        if (source.table && source.table->free)
            source.table->free(source.table->state);
        if (source.function && source.function->free)
            source.function->free(source.function->state);
        return error_out_of_memory(error);
    }
    if (source.function)
        entry->function = *source.function;
    if (source.input)
        entry->input = *source.input;
    if (source.input || source.table)
        entry->table = source.table ? *source.table : input_create_table(&entry->input);
    if (context_try(&entry->cx, fill_entry, &source) != WS_OK) {
        ws_status status = error_copy(error, &entry->cx.error);
        entry_release(entry);
        return status;
    }
    session_remove(session, entry->kind, entry->name);
    entry->next = session->entries;
    session->entries = entry;
    return WS_OK;
}

ws_status ws_session_bind(ws_session *session, const char *name, const ws_vector *values,
                          int64_t index, ws_error *error) {
    if (index < 0 || index >= values->length)
        return error_invalid(error, "Index %" PRId64 " is outside a vector of %" PRId64 ".", index,
                             values->length);
    return add_entry(
        session,
        (EntrySource){.kind = ENTRY_PARAMETER, .name = name, .values = values, .index = index},
        error);
}

ws_status ws_session_bind_text(ws_session *session, const char *name, const char *text,
                               ws_error *error) {
    return add_entry(session,
                     (EntrySource){.kind = ENTRY_PARAMETER, .name = name, .text = bytes_of(text)},
                     error);
}

ws_status ws_session_add_input(ws_session *session, const char *name, const ws_input *input,
                               ws_error *error) {
    return add_entry(session, (EntrySource){.kind = ENTRY_TABLE, .name = name, .input = input},
                     error);
}

ws_status ws_session_add_table(ws_session *session, const char *name, const ws_table *table,
                               ws_error *error) {
    return add_entry(session, (EntrySource){.kind = ENTRY_TABLE, .name = name, .table = table},
                     error);
}

ws_status ws_session_add_function(ws_session *session, const char *name,
                                  const ws_function *function, ws_error *error) {
    return add_entry(
        session, (EntrySource){.kind = ENTRY_FUNCTION, .name = name, .function = function}, error);
}

ws_status session_add_view(ws_session *session, const char *name, Bytes sql,
                           const ws_table_location *location, ws_error *error) {
    return add_entry(
        session,
        (EntrySource){.kind = ENTRY_TABLE, .name = name, .text = sql, .location = location}, error);
}

/* Files */

void ws_session_resolve_files(ws_session *session, ws_file_resolver *resolver, void *state) {
    session->resolver = resolver;
    session->table_resolver = nullptr;
    session->resolver_state = state;
}

void ws_session_resolve_tables(ws_session *session, ws_table_resolver *resolver, void *state) {
    session->resolver = nullptr;
    session->table_resolver = resolver;
    session->resolver_state = state;
}

const ws_table *session_open_files(const ws_session *session, Context *cx,
                                   ws_table_location location) {
    bool is_plain = location.format && !location.option_count && !location.schema;
    if (!session->table_resolver && !(session->resolver && is_plain))
        return nullptr;
    location.time_zone = session->settings.zone_name;
    location.thread_count = session->settings.threads;
    location.truncates_nanoseconds = session->settings.truncates_nanoseconds;
    ws_table *table = NEW(cx, ws_table);
    ws_input *input = NEW(cx, ws_input);
    error_invalid(&cx->error, "%s could not be read.", location.path);
    cx->error.status =
        session->table_resolver
            ? session->table_resolver(session->resolver_state, &location, table, &cx->error)
            : session->resolver(session->resolver_state, location.format, location.path, input,
                                &cx->error);
    context_check(cx, cx->error.status);
    if (input->free)
        context_defer(cx, input->free, input->state);
    if (table->free)
        context_defer(cx, table->free, table->state);
    if (!session->table_resolver)
        *table = input_create_table(input);
    copy_table(cx, table);
    return table;
}

/* Sessions */

ws_status ws_session_create(ws_engine *engine, ws_session **session, ws_error *error) {
    *session = memory_zeroed(&engine->allocator, sizeof **session);
    if (!*session)
        return error_out_of_memory(error);
    **session = (ws_session){
        .engine = engine, .settings = settings_default(), .load_mutex = PTHREAD_MUTEX_INITIALIZER};
    engine->references++;
    return WS_OK;
}

void ws_session_free(ws_session *session) {
    if (!session)
        return;
    cache_clear(session);
    while (session->entries) {
        Entry *entry = session->entries;
        session->entries = entry->next;
        entry_release(entry);
    }
    ws_engine *engine = session->engine;
    memory_release(&engine->allocator, session);
    ws_engine_free(engine);
}

typedef struct Change {
    Context cx;
    Settings *settings;
    const char *key, *value;
} Change;

static void apply_change(void *state) {
    Change *change = state;
    settings_set(&change->cx, change->settings, change->key, change->value);
}

ws_status ws_session_set(ws_session *session, const char *key, const char *value, ws_error *error) {
    Change change = {.settings = &session->settings, .key = key, .value = value};
    context_init(&change.cx, session_allocator(session));
    ws_status status = context_try(&change.cx, apply_change, &change);
    context_destroy(&change.cx);
    if (status == WS_QUERY_ERROR)
        change.cx.error.status = WS_INVALID_ARGUMENT;
    return status == WS_OK ? WS_OK : error_copy(error, &change.cx.error);
}
