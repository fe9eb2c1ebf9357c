/* Which of a session's tables are cached.
 *
 * A cache is an Entry of its own, so a prepared query keeps it alive after UNCACHE TABLE. While its
 * query is prepared it records the name of every entry that is looked up, and it is discarded when
 * one of those is replaced or dropped. */
#pragma once

#include "api/session.h"

/* Runs SELECT * on the table and stores the rows, unless it is cached already. */
WS_CHECKED ws_status cache_load(ws_session *session, Entry *entry, ws_error *error);

/* As session_find, but returns the table's cache if it has one, after loading a lazy one. */
const Entry *cache_find_table(ws_session *session, Context *cx, const char *name);

/* Called for each entry that a query looks up. */
void cache_record_dependency(const ws_session *session, Context *cx, const Entry *entry);

/* Discards the cache of `entry`, which may be NULL. */
void cache_remove(ws_session *session, Entry *entry);

/* Also discards the caches that were read from it. */
void cache_invalidate(ws_session *session, Entry *entry);
void cache_clear(ws_session *session);
