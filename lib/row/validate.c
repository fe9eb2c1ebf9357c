/* Validates the offsets and sizes in UnsafeRow bytes. Each check returns NULL, or else a predicate
 * that completes the error message, such as "is not aligned to 8 bytes". */
#include "row/validate.h"

#include "row/nested.h"

#include <inttypes.h>

static const char *check_nested(Bytes bytes, const ws_type *type);

/* Spark writes values in the order of their slots, so each must start at or after `*used`. */
ALWAYS_INLINE const char *check_offset_and_size(int64_t container_size, uint64_t offset_and_size,
                                                int64_t *used) {
    int64_t offset = (int64_t)(offset_and_size >> 32), size = (uint32_t)offset_and_size;
    if (offset + size > container_size)
        return "ends past the bytes that hold it";
    if (offset % 8)
        return "is not aligned to 8 bytes";
    if (size && offset < *used)
        return "overlaps what comes before it";
    if (size)
        *used = offset + size;
    return nullptr;
}

ALWAYS_INLINE const char *check_slot(Bytes container, uint64_t offset_and_size, const ws_type *type,
                                     int64_t *used) {
    const char *problem = check_offset_and_size(container.size, offset_and_size, used);
    if (problem || type_is_text(type))
        return problem;
    int64_t offset = (int64_t)(offset_and_size >> 32), size = (uint32_t)offset_and_size;
    if (type->kind == WS_DECIMAL)
        return size < 1 || size > 16 ? "is a decimal of other than 1 to 16 bytes" : nullptr;
    if (type->kind == WS_INTERVAL)
        return size != 16 ? "is an interval of other than 16 bytes" : nullptr;
    return check_nested(bytes_slice(container, offset, offset + size), type);
}

ALWAYS_INLINE const char *check_field(Bytes row, const ws_type *type, int index, int64_t *used) {
    if (bit_get(row.data, index))
        return nullptr;
    const uint8_t *slot = row.data + null_bits_size(type->field_count) + 8 * (int64_t)index;
    return check_slot(row, word_load(slot), type_child(type, index), used);
}

static const char *check_struct(Bytes row, const ws_type *type) {
    int64_t used = struct_fixed_size(type);
    if (row.size < used)
        return "is too short for its fields";
    const char *problem = nullptr;
    for (int i = 0; i < type->field_count && !problem; i++)
        if (!type_is_inline(type_child(type, i)))
            problem = check_field(row, type, i, &used);
    return problem;
}

ALWAYS_INLINE const char *check_array(Bytes array, const ws_type *element) {
    int64_t count = array.size < 8 ? -1 : array_length(array);
    if (count < 0 || count > array.size)
        return "is too short for its elements";
    int64_t used = array_fixed_size(element, count);
    if (used > array.size)
        return "is too short for its elements";
    if (count % 64 && word_load(array_slots(array) - 8) >> count % 64)
        return "has null bits past its last element";
    if (type_is_inline(element))
        return nullptr;
    const uint8_t *slots = array_slots(array);
    const char *problem = nullptr;
    for (int64_t i = 0; i < count && !problem; i++)
        if (!array_is_null(array, i))
            problem = check_slot(array, word_load(slots + 8 * i), element, &used);
    return problem;
}

static const char *check_map(Bytes map, const ws_type *type) {
    if (map.size < 8 || word_load(map.data) > (uint64_t)map.size - 8 || word_load(map.data) % 8)
        return "gives a wrong size for its keys";
    Bytes keys = map_key_array(map), values = map_value_array(map);
    const char *problem = check_array(keys, type_child(type, 0));
    if (!problem)
        problem = check_array(values, type_child(type, 1));
    if (!problem && array_length(keys) != array_length(values))
        problem = "has different numbers of keys and values";
    if (!problem && array_has_nulls(keys))
        problem = "has a null key";
    return problem;
}

static const char *check_nested(Bytes bytes, const ws_type *type) {
    if (bytes.size % 8)
        return "has a size that is no multiple of 8";
    if (type->kind == WS_ARRAY)
        return check_array(bytes, type_child(type, 0));
    return type->kind == WS_MAP ? check_map(bytes, type) : check_struct(bytes, type);
}

PRINTF_LIKE(2) static ws_status set_malformed_error(ws_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, WS_INVALID_ARGUMENT, WS_NO_POSITION, "MALFORMED_UNSAFE_ROW", format,
                   arguments);
    va_end(arguments);
    return WS_INVALID_ARGUMENT;
}

static ws_status check_buffer(Bytes bytes, ws_error *error) {
    if (bytes.size < 0 || (!bytes.data && bytes.size))
        return set_malformed_error(error, "There are no %" PRId64 " bytes to read.", bytes.size);
    if ((uintptr_t)bytes.data % 8)
        return set_malformed_error(error, "UnsafeRow bytes must start at an address aligned to 8.");
    return WS_OK;
}

ws_status nested_validate(Bytes bytes, const ws_type *type, ws_error *error) {
    RETURN_IF_FAILED(check_buffer(bytes, error));
    const char *problem = bytes.size > MAX_VALUE_SIZE ? "is past 2 GiB" : check_nested(bytes, type);
    return problem ? set_malformed_error(error, "The value or a part of it %s.", problem) : WS_OK;
}

/* Batches */

static ws_status check_row_bounds(const ws_rows *rows, int64_t count, int64_t fixed_size,
                                  ws_error *error) {
    if (!rows->offsets) {
        if (rows->row_size >= fixed_size && rows->row_size % 8 == 0 &&
            count * rows->row_size <= rows->size)
            return WS_OK;
        return set_malformed_error(error,
                                   "%" PRId64 " rows of %d bytes must fit in %" PRId64
                                   " bytes, and each be a multiple of 8 from %" PRId64 " up.",
                                   count, rows->row_size, rows->size, fixed_size);
    }
    const int32_t *offsets = rows->offsets;
    for (int64_t i = 0; i < count; i++) {
        int64_t start = offsets[i], end = offsets[i + 1];
        if (start < 0 || end - start < fixed_size || end > rows->size || (start | end) % 8)
            return set_malformed_error(error,
                                       "Row %" PRId64 ", from byte %" PRId64 " to %" PRId64
                                       ", must lie within %" PRId64
                                       " bytes, be aligned to 8 and take "
                                       "at least %" PRId64 ".",
                                       i, start, end, rows->size, fixed_size);
    }
    return WS_OK;
}

enum { CHUNK_ROW_COUNT = 128 };

/* Returns the number of valid rows before the first invalid one. */
ALWAYS_INLINE int64_t check_column(ws_rows rows, int64_t first, int64_t count, int field,
                                   int64_t slot, const ws_type *type, int64_t *used,
                                   const char **problem) {
    for (int64_t i = 0; i < count; i++) {
        Bytes row = rows_get(&rows, first + i);
        if (bit_get(row.data, field))
            continue;
        const char *found = check_slot(row, word_load(row.data + slot), type, &used[i]);
        if (found) {
            *problem = found;
            return i;
        }
    }
    return count;
}

/* A column at a time, so that fields which lie in their slots cost nothing per row. */
static ws_status check_chunk(const ws_rows *rows, int64_t first, int64_t count,
                             const ws_type *schema, ws_error *error) {
    int64_t used[CHUNK_ROW_COUNT], fixed_size = struct_fixed_size(schema);
    for (int64_t i = 0; i < count; i++)
        used[i] = fixed_size;
    for (int field = 0; field < schema->field_count; field++) {
        const ws_type *type = type_child(schema, field);
        if (type_is_inline(type))
            continue;
        int64_t slot = null_bits_size(schema->field_count) + 8 * (int64_t)field;
        const char *problem = nullptr;
        /* A type that the compiler knows gives strings a loop with no calls in it. */
        int64_t valid_count =
            type_is_text(type)
                ? check_column(*rows, first, count, field, slot, &(ws_type){.kind = WS_STRING},
                               used, &problem)
                : check_column(*rows, first, count, field, slot, type, used, &problem);
        if (problem)
            return set_malformed_error(error, "In row %" PRId64 ", `%s` or a part of it %s.",
                                       first + valid_count, schema->fields[field].name, problem);
    }
    return WS_OK;
}

static bool are_all_fields_inline(const ws_type *schema) {
    for (int i = 0; i < schema->field_count; i++)
        if (!type_is_inline(type_child(schema, i)))
            return false;
    return true;
}

ws_status rows_validate(const ws_rows *rows, int64_t count, const ws_type *schema,
                        ws_error *error) {
    if (count < 0 || count > MAX_VALUE_SIZE)
        return set_malformed_error(error, "A batch cannot hold %" PRId64 " rows.", count);
    if (!count)
        return WS_OK;
    RETURN_IF_FAILED(check_buffer((Bytes){rows->data, rows->size}, error));
    RETURN_IF_FAILED(check_row_bounds(rows, count, struct_fixed_size(schema), error));
    if (!are_all_fields_inline(schema))
        for (int64_t first = 0; first < count; first += CHUNK_ROW_COUNT)
            RETURN_IF_FAILED(
                check_chunk(rows, first, min64(CHUNK_ROW_COUNT, count - first), schema, error));
    return WS_OK;
}
