/* Loads a table into its cache, and discards the caches that depend on a changed entry. */
#include "api/cache.h"

#include "base/buffer.h"
#include "base/fork_guard.h"
#include "sql/lexer.h"
#include "storage/cached_table.h"

/* Dependencies */

static bool depends_on(const Entry *cache, const char *name) {
    for (int i = 0; i < cache->dependencies.count; i++)
        if (names_match(cache->dependencies.items[i], name))
            return true;
    return false;
}

typedef struct Dependency {
    Entry *cache;
    const char *name;
} Dependency;

static void append_dependency(void *state) {
    const Dependency *dependency = state;
    Context *cx = &dependency->cache->cx;
    LIST_ADD(cx, &dependency->cache->dependencies, context_string(cx, bytes_of(dependency->name)));
}

/* Allocates in the cache's context, and fails in that of the query. */
static void add_dependency(Context *cx, Entry *cache, const char *name) {
    if (!depends_on(cache, name) &&
        context_try(&cache->cx, append_dependency, &(Dependency){cache, name}) != WS_OK)
        context_out_of_memory(cx);
}

void cache_record_dependency(const ws_session *session, Context *cx, const Entry *entry) {
    if (session->loading_cache)
        add_dependency(cx, session->loading_cache, entry->name);
}

/* Loading */

typedef struct Load {
    ws_session *session;
    const char *name;
    Entry *cache;
    ws_query *query;
    ws_cursor *cursor;
} Load;

static Bytes format_select_all(Context *cx, const char *name) {
    Buffer sql = {.cx = cx};
    buffer_add_text(&sql, "SELECT * FROM `");
    for (; *name; name++) {
        if (*name == '`')
            buffer_add_byte(&sql, '`');
        buffer_add_byte(&sql, *name);
    }
    buffer_add_byte(&sql, '`');
    return buffer_bytes(&sql);
}

static void set_load_cursor(ws_session *session, ws_cursor *cursor) {
    fork_guard_lock(&session->load_mutex);
    session->load_cursor = cursor;
    fork_guard_unlock(&session->load_mutex);
}

void ws_session_cancel_load(ws_session *session) {
    fork_guard_lock(&session->load_mutex);
    if (session->load_cursor)
        ws_cursor_cancel(session->load_cursor);
    fork_guard_unlock(&session->load_mutex);
}

static void load_rows(void *state) {
    Load *load = state;
    ws_session *session = load->session;
    Context *cx = &load->cache->cx;
    Bytes sql = format_select_all(cx, load->name);
    Entry *outer_cache = session->loading_cache;
    session->loading_cache = load->cache;
    ws_status status = ws_prepare(session, (const char *)sql.data, (size_t)sql.size, WS_COLUMNS,
                                  &load->query, &cx->error);
    session->loading_cache = outer_cache;
    context_check(cx, status);

    CachedTable *table =
        cached_table_create(cx, ws_query_schema(load->query),
                            session->settings.memory_limit - session->settings.cached_bytes);
    context_check(cx, ws_query_open(load->query, &load->cursor, &cx->error));
    set_load_cursor(session, load->cursor);
    for (const ws_batch *batch;;) {
        context_check(cx, ws_cursor_next(load->cursor, &batch, &cx->error));
        if (!batch)
            break;
        cached_table_append(table, batch->columns, batch->count);
    }
    load->cache->table = cached_table_finish(table);
}

static int64_t count_bytes(const Entry *cache) {
    return cached_table_count_bytes(cached_table_from(&cache->table));
}

ws_status cache_load(ws_session *session, Entry *entry, ws_error *error) {
    if (entry->cache)
        return WS_OK;
    Load load = {session, entry->name, .cache = entry_create(session, ENTRY_TABLE)};
    if (!load.cache)
        return error_out_of_memory(error);
    bool was_pending = entry->is_cache_pending;
    entry->is_cache_pending = false; /* so that the load's own query reads the source */
    ws_status status = context_try(&load.cache->cx, load_rows, &load);
    set_load_cursor(session, nullptr);
    ws_cursor_free(load.cursor);
    ws_query_free(load.query);
    if (status == WS_OK) {
        entry->cache = load.cache;
        session->settings.cached_bytes += count_bytes(load.cache);
        return WS_OK;
    }
    entry->is_cache_pending = was_pending;
    load.cache->cx.error.position = WS_NO_POSITION; /* it refers to the generated SELECT */
    error_copy(error, &load.cache->cx.error);
    entry_release(load.cache);
    return status;
}

const Entry *cache_find_table(ws_session *session, Context *cx, const char *name) {
    Entry *entry = session_find(session, cx, ENTRY_TABLE, name);
    if (entry && entry->is_cache_pending)
        context_check(cx, cache_load(session, entry, &cx->error));
    if (!entry || !entry->cache)
        return entry;
    Entry *cache = entry->cache;
    entry_retain(cache, cx);
    for (int i = 0; session->loading_cache && i < cache->dependencies.count; i++)
        add_dependency(cx, session->loading_cache, cache->dependencies.items[i]);
    return cache;
}

/* Discarding */

void cache_remove(ws_session *session, Entry *entry) {
    if (!entry)
        return;
    if (entry->cache) {
        session->settings.cached_bytes -= count_bytes(entry->cache);
        entry_release(entry->cache);
    }
    entry->cache = nullptr;
    entry->is_cache_pending = false;
}

void cache_invalidate(ws_session *session, Entry *entry) {
    cache_remove(session, entry);
    for (Entry *other = session->entries; other; other = other->next)
        if (other->cache && depends_on(other->cache, entry->name))
            cache_remove(session, other);
}

void cache_clear(ws_session *session) {
    for (Entry *entry = session->entries; entry; entry = entry->next)
        cache_remove(session, entry);
}
