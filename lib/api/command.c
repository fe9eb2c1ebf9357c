/* Runs SET, CREATE VIEW, DROP VIEW and the commands of the table cache. */
#include "api/command.h"

#include "api/cache.h"

static void create_view(ws_session *session, Context *cx, const Command *create, Bytes sql) {
    if (session_add_view(session, create->name, sql, create->location, &cx->error) == WS_OK)
        return;
    if (cx->error.status != WS_OUT_OF_MEMORY)
        cx->error.position = create->position;
    context_raise(cx);
}

static void cache_table(ws_session *session, Context *cx, const Command *command, Bytes sql) {
    if (command->query)
        create_view(session, cx, command, sql);
    Entry *entry = session_find(session, cx, ENTRY_TABLE, command->name);
    if (command->is_lazy) {
        entry->is_cache_pending = !entry->cache;
    } else if (cache_load(session, entry, &cx->error) != WS_OK) {
        if (command->query)
            session_remove(session, ENTRY_TABLE, command->name);
        context_raise(cx);
    }
}

/* Lists and infers a view's files again, and reloads its cache when it is next read. */
static void refresh_table(ws_session *session, Context *cx, const char *name) {
    Entry *entry = session_find(session, cx, ENTRY_TABLE, name);
    bool is_cached = entry->cache || entry->is_cache_pending;
    cache_invalidate(session, entry);
    if (entry->definition && !entry->view) {
        Bytes sql = bytes_of(entry->definition);
        Command create = parse_command(cx, sql, false);
        create_view(session, cx, &create, sql);
        entry = session_find(session, cx, ENTRY_TABLE, name);
    }
    entry->is_cache_pending = is_cached;
}

void command_run(ws_session *session, Context *cx, const Command *command, Bytes sql) {
    switch (command->kind) {
    case COMMAND_SET:
        settings_set(cx, &session->settings, command->name, command->value);
        break;
    case COMMAND_CREATE_VIEW:
        create_view(session, cx, command, sql);
        break;
    case COMMAND_DROP_VIEW:
        session_remove(session, ENTRY_TABLE, command->name);
        break;
    case COMMAND_CACHE_TABLE:
        cache_table(session, cx, command, sql);
        break;
    case COMMAND_UNCACHE_TABLE:
        cache_remove(session, session_find(session, cx, ENTRY_TABLE, command->name));
        break;
    case COMMAND_REFRESH_TABLE:
        refresh_table(session, cx, command->name);
        break;
    case COMMAND_CLEAR_CACHE:
        cache_clear(session);
        break;
    default:
        context_internal_error(cx, "Command kind %d returns rows.", command->kind);
    }
}
