/* The storage of CACHE TABLE: blocks of rows in memory, which a scan reads without copying.
 *
 * Call cached_table_create, cached_table_append for each batch, and cached_table_finish. After that
 * the table is immutable. Each block is one split and one batch, in which every buffer is aligned
 * and padded as that of an owned vector is. The statistics are exact, but for distinct counts. */
#pragma once

#include "vector/vector.h"
#include "wholestage/table.h"

enum { CACHED_BLOCK_ROWS = 65536 };

typedef struct CachedTable CachedTable;

/* How all blocks store a column. */
typedef struct CachedEncoding {
    /* The bytes of each signed integer or dictionary code, or 0 for other columns. */
    int element_size;
    const ws_vector *dictionary; /* without duplicates or NULLs; NULL if there is none */
    bool is_ascii;               /* of a string or binary column */
} CachedEncoding;

/* The table lives in `cx`, where the calls below also fail. It may take `byte_limit` bytes. */
CachedTable *cached_table_create(Context *cx, const ws_type *schema, int64_t byte_limit);

/* Copies `row_count` rows from a struct vector that is in order and has no encoded column. */
void cached_table_append(CachedTable *table, const ws_vector *columns, int64_t row_count);

/* The result is valid as long as the table's context. */
ws_table cached_table_finish(CachedTable *table);

/* NULL unless `table` is a copy of a result of cached_table_finish. */
const CachedTable *cached_table_from(const ws_table *table);

CachedEncoding cached_table_get_encoding(const CachedTable *table, int index);
int64_t cached_table_count_bytes(const CachedTable *table);
