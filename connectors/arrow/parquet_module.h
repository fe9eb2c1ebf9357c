/* The footers and pages of Parquet files, through Arrow C++: an interface of the module
 * wholestage-arrow.so. It parses, verifies and decompresses; connectors/parquet decodes.
 * Errors have a status and a message, which does not name the file. */
#pragma once

#include "wholestage/type.h"

typedef enum PhysicalType {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_BYTES,
} PhysicalType;

typedef enum TimeUnit { UNIT_MICROS, UNIT_SECONDS, UNIT_MILLIS, UNIT_NANOS } TimeUnit;

/* A node of a file's schema, as Spark would type it. */
typedef struct ParquetField {
    const char *name;
    ws_kind kind;
    int precision, scale;          /* of a decimal */
    ws_unit first_unit, last_unit; /* of an interval */
    const char *unsupported_type;  /* set if it, or a field within it, cannot be read */
    const struct ParquetField *children;
    int child_count;

    /* A slot (a pair of levels) belongs to an element of this field from `element_level` up. From
     * `definition_level` up the element is not NULL, or for an array or a map, not empty. */
    uint32_t element_level, definition_level, repetition_level;

    /* Of a leaf */
    int column;
    PhysicalType physical_type;
    int fixed_size;
    bool is_unsigned;
    TimeUnit time_unit;
    bool has_legacy_calendar;
} ParquetField;

typedef struct ParquetFooter {
    ParquetField root;
    int row_group_count;
    const char *writer_time_zone; /* or NULL */
} ParquetFooter;

enum { MAX_BOUND_SIZE = 128 };

/* In PLAIN encoding, without a length. */
typedef struct ChunkBound {
    uint8_t bytes[MAX_BOUND_SIZE];
    int size;
} ChunkBound;

/* What the footer says of one leaf in one row group. */
typedef struct ChunkMetadata {
    int64_t slot_count;
    int64_t null_count, distinct_count; /* -1 if unknown */
    bool has_bounds;                    /* in the order of the leaf's type */
    ChunkBound min, max;
    int64_t dictionary_size; /* its stored bytes if every data page uses it, otherwise 0 */
} ChunkMetadata;

typedef enum PageKind {
    PAGE_END,
    PAGE_DICTIONARY,
    PAGE_PLAIN,
    PAGE_INDEXES, /* into the dictionary */
    PAGE_OTHER,   /* see convert_to_plain */
} PageKind;

/* Valid until the next page is read. The levels are in the RLE and bit-packing hybrid. */
typedef struct ParquetPage {
    PageKind kind;
    int32_t slot_count;
    ws_bytes repetition_levels, definition_levels, values;
} ParquetPage;

typedef struct ParquetRowGroup ParquetRowGroup;
typedef struct ParquetPages ParquetPages;

/* In seconds east of UTC. */
typedef struct ZoneOffsets {
    int64_t standard; /* today, without daylight saving */
    int64_t local;    /* at the given local time */
} ZoneOffsets;

typedef struct ParquetModule {
    /* Threads may share a footer. */
    ws_status (*read_footer)(const char *path, const ParquetFooter **footer, ws_error *error);
    void (*free_footer)(const ParquetFooter *footer);
    ws_status (*count_rows)(const ParquetFooter *footer, int row_group, int64_t *row_count,
                            ws_error *error);
    ws_status (*describe_chunk)(const ParquetFooter *footer, int row_group, int column,
                                ChunkMetadata *chunk, ws_error *error);

    /* Opens the file again. Its pages take their memory from `allocator`. */
    ws_status (*open_row_group)(const ParquetFooter *footer, int index,
                                const ws_allocator *allocator, ParquetRowGroup **row_group,
                                ws_error *error);
    void (*close_row_group)(ParquetRowGroup *row_group);

    ws_status (*open_pages)(ParquetRowGroup *row_group, int column, ParquetPages **pages,
                            ws_error *error);
    void (*close_pages)(ParquetPages *pages);

    /* Data pages that lie within the next `*skip_count` slots are not decompressed, and their slots
     * are subtracted. */
    ws_status (*read_page)(ParquetPages *pages, int64_t *skip_count, ParquetPage *page,
                           ws_error *error);

    /* Re-encodes the `value_count` values of the current page, which is a PAGE_OTHER, as PLAIN. */
    ws_status (*convert_to_plain)(ParquetPages *pages, int32_t value_count, ws_bytes *values,
                                  ws_error *error);

    ws_status (*get_zone_offsets)(const char *zone, int64_t local_seconds, ZoneOffsets *offsets,
                                  ws_error *error);
} ParquetModule;
