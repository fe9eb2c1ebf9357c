/* Building UnsafeRow structs, arrays and maps from Values: the size first, and then the bytes. */
#include "row/nested.h"

Int128 wide_decimal_load(Bytes bytes) {
    UInt128 bits = bytes.data[0] & 0x80 ? ~(UInt128)0 : 0;
    for (int64_t i = 0; i < bytes.size; i++)
        bits = bits << 8 | bytes.data[i];
    return (Int128)bits;
}

/* The fewest bytes that hold it with its sign. */
static int measure_wide_decimal(Int128 unscaled) {
    UInt128 magnitude = (UInt128)(unscaled < 0 ? ~unscaled : unscaled);
    uint64_t high = (uint64_t)(magnitude >> 64), low = (uint64_t)magnitude;
    int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll(low | 1);
    return bits / 8 + 1;
}

Value *array_unpack(Context *cx, Bytes array, const ws_type *element) {
    int64_t count = array_length(array);
    Value *items = context_alloc(cx, (size_t)count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = array_get(array, element, i);
    return items;
}

/* The size that the slot of a value in the variable-length region records. */
static int64_t measure_stored_value(const ws_type *type, Value value) {
    if (type->kind == WS_INTERVAL)
        return RESERVED_SIZE;
    if (value.is_null)
        return 0;
    return type_is_bytes(type) ? value.bytes.size : measure_wide_decimal(value.decimal);
}

int64_t element_extent(const ws_type *type, Value value) {
    return value.is_null || type_is_inline(type) ? 0
                                                 : round_up(measure_stored_value(type, value), 8);
}

int64_t field_extent(const ws_type *type, Value value) {
    return type_is_inline(type) || type_is_bytes(type) ? element_extent(type, value)
                                                       : RESERVED_SIZE;
}

int64_t variable_store(uint8_t *to, const ws_type *type, Value value) {
    int64_t size = measure_stored_value(type, value);
    if (type->kind == WS_DECIMAL)
        for (int64_t i = 0; i < size; i++)
            to[i] = (uint8_t)((UInt128)value.decimal >> 8 * (size - 1 - i));
    else
        short_copy(to, type_is_bytes(type) ? value.bytes.data : (const uint8_t *)value.words, size);
    return size;
}

/* A row or an array being written. */
typedef struct ContainerWriter {
    uint8_t *data;
    int64_t used;
} ContainerWriter;

static ContainerWriter start_container(Context *cx, int64_t fixed_size, int64_t size) {
    context_check_size(cx, size);
    return (ContainerWriter){memset(context_alloc(cx, (size_t)size), 0, (size_t)size), fixed_size};
}

static void add_item(ContainerWriter *writer, uint8_t *slot, const ws_type *type, Value value,
                     int64_t extent) {
    if (value.is_null && !extent)
        return;
    if (type_is_inline(type)) {
        inline_store(type, slot, value);
        return;
    }
    slot_store_location(slot, writer->used, measure_stored_value(type, value));
    if (!value.is_null)
        variable_store(writer->data + writer->used, type, value);
    writer->used += extent;
}

/* Each value's last word is cleared first, for its padding. */
static Bytes build_bytes_array(Context *cx, const Value *items, int64_t count) {
    int64_t header_size = 8 + null_bits_size(count), used = header_size + 8 * count, size = used;
    for (int64_t i = 0; i < count; i++)
        size += items[i].is_null ? 0 : round_up(items[i].bytes.size, 8);
    context_check_size(cx, size);
    uint8_t *data = memset(context_alloc(cx, (size_t)size), 0, (size_t)used);
    word_store(data, (uint64_t)count);
    for (int64_t i = 0; i < count; i++) {
        Bytes bytes = items[i].bytes;
        if (items[i].is_null) {
            bit_put(data + 8, i, true);
            continue;
        }
        slot_store_location(data + header_size + 8 * i, used, bytes.size);
        word_store(data + used + (bytes.size & -8), 0);
        short_copy(data + used, bytes.data, bytes.size);
        used += round_up(bytes.size, 8);
    }
    return (Bytes){data, size};
}

Bytes array_build(Context *cx, const ws_type *element, const Value *items, int64_t count) {
    context_check_size(cx, count);
    if (type_is_bytes(element))
        return build_bytes_array(cx, items, count);
    int64_t fixed_size = array_fixed_size(element, count), size = fixed_size;
    if (!type_is_inline(element))
        for (int64_t i = 0; i < count; i++)
            size += element_extent(element, items[i]);
    ContainerWriter writer = start_container(cx, fixed_size, size);
    word_store(writer.data, (uint64_t)count);
    uint8_t *slot = writer.data + 8 + null_bits_size(count);
    for (int64_t i = 0; i < count; i++, slot += type_slot_size(element)) {
        if (items[i].is_null)
            bit_put(writer.data + 8, i, true);
        add_item(&writer, slot, element, items[i], element_extent(element, items[i]));
    }
    return (Bytes){writer.data, size};
}

Bytes struct_build(Context *cx, const ws_type *type, const Value *fields) {
    int64_t size = struct_fixed_size(type);
    for (int i = 0; i < type->field_count; i++)
        size += field_extent(type_child(type, i), fields[i]);
    ContainerWriter writer = start_container(cx, struct_fixed_size(type), size);
    uint8_t *slot = writer.data + null_bits_size(type->field_count);
    for (int i = 0; i < type->field_count; i++, slot += 8) {
        const ws_type *field = type_child(type, i);
        if (fields[i].is_null)
            bit_put(writer.data, i, true);
        add_item(&writer, slot, field, fields[i], field_extent(field, fields[i]));
    }
    return (Bytes){writer.data, size};
}

Bytes map_build(Context *cx, Bytes keys, Bytes values) {
    int64_t size = 8 + keys.size + values.size;
    context_check_size(cx, size);
    uint8_t *map = context_alloc(cx, (size_t)size);
    word_store(map, (uint64_t)keys.size);
    memcpy(map + 8, keys.data, (size_t)keys.size);
    memcpy(map + 8 + keys.size, values.data, (size_t)values.size);
    return (Bytes){map, size};
}

Value value_copy(Context *cx, const ws_type *type, Value value) {
    if (!value.is_null && type_is_bytes(type))
        value.bytes.data = context_copy(cx, value.bytes.data, (size_t)value.bytes.size);
    return value;
}
