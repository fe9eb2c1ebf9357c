/* Converts PLAIN numbers to the layout of the engine's vectors. */
#pragma once

#include "parquet/common.h"

typedef struct NumberConverter {
    FileSettings settings;
    const ParquetField *field;
    ws_kind kind;
    int stored_size; /* -1 for byte arrays, which the caller converts one at a time */
    int size;
    bool is_identity;
} NumberConverter;

/* Whether the field's values can be read as this type: their own, or a wider one. */
bool field_is_readable_as(const ParquetField *field, const ws_type *type);

NumberConverter number_converter_create(FileSettings settings, const ParquetField *field,
                                        const ws_type *type);

/* Fails on a value that the type cannot hold. Booleans, dates and times are numbers too. */
ws_status convert_numbers(const NumberConverter *converter, const uint8_t *stored, int64_t count,
                          void *numbers, ws_error *error);

/* Converts one value of any stored size. */
ws_status convert_number(NumberConverter converter, ws_bytes stored, void *number, ws_error *error);

ws_value load_number(const NumberConverter *converter, const void *number);
