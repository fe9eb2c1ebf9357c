/* Builds arrays in the UnsafeRow format by copying elements of other arrays. */
#include "functions/collection/layout.h"

static int64_t get_payload(const ArrayView *view, int64_t index) {
    return view_is_null(view, index) ? 0 : round_up(view_bytes(view, index).size, 8);
}

void array_builder_set_bytes(ArrayBuilder *builder, int64_t index, Bytes bytes) {
    array_builder_set_slot(builder, 8, index, (uint64_t)(builder->size << 32 | bytes.size));
    if (bytes.size == 0)
        return;
    uint8_t *start = builder->data + builder->size;
    builder->size += round_up(bytes.size, 8);
    memset(builder->data + builder->size - 8, 0, 8);
    short_copy(start, bytes.data, bytes.size);
}

static inline void copy_element(ArrayBuilder *builder, int64_t to, const ArrayView *from,
                                int64_t index) {
    if (view_is_null(from, index))
        array_builder_set_null(builder, to);
    else if (type_is_inline(from->element))
        array_builder_set_slot(builder, from->slot_size, to, view_word(from, index));
    else
        array_builder_set_bytes(builder, to, view_bytes(from, index));
}

Value array_pick(Context *cx, const ArrayView *from, const int32_t *indexes, int64_t count) {
    int64_t payload = 0;
    if (!type_is_inline(from->element))
        for (int64_t i = 0; i < count; i++)
            payload += get_payload(from, indexes[i]);
    ArrayBuilder builder = array_builder_start(cx, from->element, count, payload);
    if (type_is_inline(from->element) && !array_has_nulls(from->bytes)) {
        const ArrayView view = *from;
        for (int64_t i = 0; i < count; i++)
            array_builder_set_slot(&builder, view.slot_size, i, view_word(&view, indexes[i]));
    } else {
        for (int64_t i = 0; i < count; i++)
            copy_element(&builder, i, from, indexes[i]);
    }
    return array_builder_finish(&builder);
}

ALWAYS_INLINE void copy_run(ArrayBuilder *builder, int64_t to, const ArrayRun *run) {
    const ArrayView *from = run->from;
    if (!from) {
        for (int64_t i = 0; i < run->count; i++)
            array_builder_set_null(builder, to + i);
    } else if (type_is_inline(from->element) && !array_has_nulls(from->bytes)) {
        short_copy(builder->slots + to * from->slot_size,
                   from->slots + run->start * from->slot_size, run->count * from->slot_size);
    } else {
        for (int64_t i = 0; i < run->count; i++)
            copy_element(builder, to + i, from, run->start + i);
    }
}

Value array_from_runs(Context *cx, const ws_type *element, const ArrayRun *runs, int64_t count) {
    int64_t length = 0, payload = 0;
    for (const ArrayRun *run = runs; run < runs + count; run++) {
        length += run->count;
        if (run->from && !type_is_inline(element))
            for (int64_t i = 0; i < run->count; i++)
                payload += get_payload(run->from, run->start + i);
    }
    ArrayBuilder builder = array_builder_start(cx, element, length, payload);
    for (int64_t i = 0, to = 0; i < count; to += runs[i++].count)
        if (runs[i].count)
            copy_run(&builder, to, &runs[i]);
    return array_builder_finish(&builder);
}

/* Slots are padded, so they are copied in whole words. */
static Value concat_dense(Context *cx, const Value *arrays, int64_t count, int64_t length,
                          int64_t slot_size) {
    uint8_t *slots = dense_array_start(cx, length, slot_size), *next = slots;
    for (const Value *array = arrays; array < arrays + count; array++) {
        const uint8_t *source = array->bytes.data + DENSE_HEADER_SIZE;
        int64_t size = array_length(array->bytes) * slot_size;
        for (int64_t offset = 0; offset < size; offset += 8)
            word_store(next + offset, word_load(source + offset));
        next += size;
    }
    return dense_array_finish(slots, length, slot_size);
}

[[gnu::noinline]]
static Value concat_any(Context *cx, const ws_type *element, const Value *arrays, int64_t count) {
    int64_t length = 0, payload = 0;
    for (int64_t i = 0; i < count; i++) {
        length += array_length(arrays[i].bytes);
        payload += arrays[i].bytes.size - array_fixed_size(element, array_length(arrays[i].bytes));
    }
    ArrayBuilder builder = array_builder_start(cx, element, length, payload);
    for (int64_t i = 0, to = 0; i < count; i++) {
        ArrayView view = array_view(arrays[i].bytes, element);
        copy_run(&builder, to, &(ArrayRun){&view, 0, view.count});
        to += view.count;
    }
    return array_builder_finish(&builder);
}

Value array_concat(Context *cx, const ws_type *element, const Value *arrays, int64_t count) {
    int64_t length = 0, dense_count = 0;
    for (; dense_count < count && array_is_dense(arrays[dense_count].bytes); dense_count++)
        length += array_length(arrays[dense_count].bytes);
    return dense_count == count && is_dense_length(length) && type_is_inline(element)
               ? concat_dense(cx, arrays, count, length, type_slot_size(element))
               : concat_any(cx, element, arrays, count);
}

Value array_repeat(Context *cx, const ArrayView *from, int64_t count) {
    int64_t payload = type_is_inline(from->element) ? 0 : count * get_payload(from, 0);
    ArrayBuilder builder = array_builder_start(cx, from->element, count, payload);
    if (type_is_inline(from->element) && !view_is_null(from, 0)) {
        uint64_t word = view_word(from, 0);
        for (int64_t i = 0, slot_size = from->slot_size; i < count; i++)
            array_builder_set_slot(&builder, (int)slot_size, i, word);
    } else {
        for (int64_t i = 0; i < count; i++)
            copy_element(&builder, i, from, 0);
    }
    return array_builder_finish(&builder);
}
