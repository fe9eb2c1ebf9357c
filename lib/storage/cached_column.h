/* One column of a cached table. All its blocks have the same encoding. */
#pragma once

#include "storage/column_summary.h"

typedef struct Slab Slab;

/* A bump allocator for the buffers of one column. */
typedef struct SlabArena {
    Slab *newest;
    int64_t used_bytes;
} SlabArena;

typedef struct CachedBlock {
    ws_vector vector; /* borrowed */
    ZoneMap zone_map;
} CachedBlock;

typedef struct StringDictionary {
    ws_vector *values;
    int32_t *slots; /* a hash table with linear probing, of codes plus 1 */
    int64_t slot_count;
} StringDictionary;

typedef struct CachedColumn {
    Context *cx;
    const ws_type *type;
    LIST(CachedBlock) blocks;
    SlabArena arena;
    int element_size;            /* of integers or codes, or 0 */
    StringDictionary dictionary; /* zeroed if there is none */
    bool is_ascii;
    ZoneMap zone_map; /* of all blocks */
    DistinctSketch sketch;

    /* Temporaries, kept here so that a failure frees them. */
    SlabArena old_arena;
    ws_vector *scratch;
} CachedColumn;

/* The column is freed with `cx`, where the calls below fail. */
void cached_column_init(Context *cx, CachedColumn *column, const ws_type *type);

/* Adds a block, from an owned vector that vector_is_in_order accepts. */
void cached_column_append(CachedColumn *column, const ws_vector *vector);
ws_column_statistics cached_column_finish(CachedColumn *column, int64_t row_count);
int64_t cached_column_count_bytes(const CachedColumn *column);
