/* Owned vectors: allocating, growing, resetting and truncating their buffers. */
#include "vector/vector.h"

#include "base/memory.h"
#include "vector/children.h"

#include <inttypes.h>

enum { CACHE_LINE = 64, PAGE = 4096, LARGE_BUFFER = 2 * PAGE };

/* A vector and all its descendants, in one block. */
typedef struct VectorTree {
    ws_allocator allocator;
    ws_type *type;
    int64_t count;
    ws_vector nodes[];
} VectorTree;

/* Buffers */

static int64_t get_validity_size(int64_t capacity) {
    return round_up(capacity + MAX_WIDTH, 64) / 8 + PADDING;
}

static int64_t get_offsets_size(int64_t capacity) {
    return (capacity + 1 + MAX_WIDTH) * (int64_t)sizeof(int32_t) + PADDING;
}

static int64_t get_data_size(const ws_type *type, int64_t capacity) {
    if (type->kind == WS_VOID || vector_has_fields(type))
        return 0;
    if (type->kind == WS_BOOLEAN)
        return get_validity_size(capacity);
    if (vector_has_offsets(type))
        return get_offsets_size(capacity);
    return (capacity + MAX_WIDTH) * vector_element_size(type) + PADDING;
}

/* Returns the buffer's new address, with its first `kept` bytes. Large buffers of sibling columns
 * start at different lines of a page, or a loop that fills them side by side would use one set of
 * the cache. */
static void *resize_buffer(Context *cx, const ws_vector *vector, void **block, const void *buffer,
                           int64_t kept, int64_t size) {
    size_t period = size < LARGE_BUFFER ? CACHE_LINE : PAGE;
    ptrdiff_t old_start = buffer ? (const uint8_t *)buffer - (const uint8_t *)*block : 0;
    size_t needed = (size_t)max64(size + (int64_t)period, old_start + kept);
    uint8_t *resized = memory_resize(vector->allocator, *block, needed);
    if (!resized)
        context_out_of_memory(cx);
    *block = resized;
    uint8_t *start = resized + ((size_t)vector->stagger * CACHE_LINE - (uintptr_t)resized) % period;
    if (buffer && start != resized + old_start)
        memmove(start, resized + old_start, (size_t)kept);
    return start;
}

static bool can_hold_nulls(const ws_vector *vector) {
    return !vector->parent || !type_is_text(vector->parent->type);
}

/* Generated code grows a vector before it sets `length`, so all of the old buffers is kept. */
static void resize_buffers(Context *cx, ws_vector *vector, int64_t capacity) {
    int64_t old = vector->capacity;
    if (can_hold_nulls(vector)) {
        int64_t size = get_validity_size(capacity);
        int64_t kept = vector->validity ? get_validity_size(old) : 0;
        vector->validity =
            resize_buffer(cx, vector, &vector->validity_block, vector->validity, kept, size);
        memset(vector->validity + kept, 0xFF, (size_t)(size - kept));
    }
    if (get_data_size(vector->type, capacity)) {
        int64_t size = get_data_size(vector->type, capacity);
        int64_t kept = vector->data ? get_data_size(vector->type, old) : 0;
        vector->data = resize_buffer(cx, vector, &vector->data_block, vector->data, kept, size);
        if (vector->type->kind == WS_BOOLEAN)
            memset((uint8_t *)vector->data + kept, 0, (size_t)(size - kept));
        else if (!kept)
            word_store(vector->data, 0);
    }
    if (vector->lengths)
        vector->lengths = resize_buffer(cx, vector, &vector->lengths_block, vector->lengths,
                                        get_offsets_size(old), get_offsets_size(capacity));
    vector->capacity = capacity;
}

void vector_reserve(Context *cx, ws_vector *vector, int64_t capacity) {
    if (capacity <= vector->capacity)
        return;
    if (capacity > MAX_VALUE_SIZE)
        context_fail(cx, WS_NO_POSITION, "VALUE_TOO_LARGE",
                     "A vector cannot hold %" PRId64 " elements or bytes: the limit is %d.",
                     capacity, MAX_VALUE_SIZE);
    capacity = min64(max64(capacity, 2 * vector->capacity), MAX_VALUE_SIZE);
    if (vector_has_fields(vector->type))
        for (int i = 0; i < vector->child_count; i++)
            vector_reserve(cx, &vector->children[i], capacity);
    resize_buffers(cx, vector, capacity);
}

void vector_scatter(Context *cx, ws_vector *vector) {
    const int32_t *offsets = vector->data;
    vector->lengths = resize_buffer(cx, vector, &vector->lengths_block, nullptr, 0,
                                    get_offsets_size(vector->capacity));
    for (int64_t i = 0; i < vector->length; i++)
        vector->lengths[i] = offsets[i + 1] - offsets[i];
}

/* Creating and freeing */

static size_t count_nodes(const ws_type *type) {
    size_t count = 1;
    for (int i = 0; i < vector_get_child_count(type); i++)
        count += count_nodes(vector_get_child_type(type, i));
    return count;
}

static void add_node(VectorTree *tree, ws_vector *parent, const ws_type *type) {
    tree->nodes[tree->count] = (ws_vector){.type = type,
                                           .child_count = vector_get_child_count(type),
                                           .stagger = (uint8_t)(tree->count % (PAGE / CACHE_LINE)),
                                           .parent = parent,
                                           .allocator = &tree->allocator};
    tree->count++;
}

typedef struct TreeBuilder {
    Context *cx;
    VectorTree *tree;
    const ws_type *type;
    int64_t capacity;
} TreeBuilder;

/* Breadth first, so that the children of each node are adjacent. */
static void build_tree(void *state) {
    const TreeBuilder *builder = state;
    VectorTree *tree = builder->tree;
    tree->type = type_clone(&tree->allocator, builder->type);
    if (!tree->type)
        context_out_of_memory(builder->cx);
    add_node(tree, nullptr, tree->type);
    for (ws_vector *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        node->children = tree->nodes + tree->count;
        for (int i = 0; i < node->child_count; i++)
            add_node(tree, node, vector_get_child_type(node->type, i));
    }
    vector_reserve(builder->cx, tree->nodes, builder->capacity);
    for (ws_vector *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (!node->capacity)
            resize_buffers(builder->cx, node, 0);
}

static void free_tree(VectorTree *tree) {
    ws_allocator allocator = tree->allocator;
    for (int64_t i = 0; i < tree->count; i++) {
        memory_release(&allocator, tree->nodes[i].validity_block);
        memory_release(&allocator, tree->nodes[i].data_block);
        memory_release(&allocator, tree->nodes[i].lengths_block);
    }
    memory_release(&allocator, tree->type);
    memory_release(&allocator, tree);
}

ws_vector *vector_create(Context *cx, const ws_allocator *allocator, const ws_type *type,
                         int64_t capacity) {
    ws_allocator chosen = allocator_or_default(allocator);
    VectorTree *tree =
        memory_resize(&chosen, nullptr, sizeof *tree + count_nodes(type) * sizeof(ws_vector));
    if (!tree)
        context_out_of_memory(cx);
    *tree = (VectorTree){.allocator = chosen};
    if (context_try(cx, build_tree, &(TreeBuilder){cx, tree, type, capacity}) != WS_OK) {
        free_tree(tree);
        context_raise(cx);
    }
    return tree->nodes;
}

void ws_vector_free(ws_vector *vector) {
    if (vector && vector->allocator && !vector->parent)
        free_tree((VectorTree *)((char *)vector - offsetof(VectorTree, nodes)));
}

/* Changing the length */

void vector_extend(Context *cx, ws_vector *vector, int64_t length) {
    int64_t old = vector->length;
    if (length <= old)
        return;
    vector_reserve(cx, vector, length);
    const ws_type *type = vector->type;
    if (vector_has_fields(type)) {
        for (int i = 0; i < vector->child_count; i++)
            vector_extend(cx, &vector->children[i], length);
    } else if (vector_has_offsets(type)) {
        int32_t *offsets = vector->data;
        for (int64_t i = old; i < length; i++)
            if (vector->lengths)
                offsets[i] = vector->lengths[i] = 0;
            else
                offsets[i + 1] = offsets[i];
    } else if (type->kind == WS_VOID) {
        bits_fill(vector->validity, old, length, false);
        vector->null_count = length;
    } else if (type->kind == WS_BOOLEAN) {
        bits_fill(vector->data, old, length, false);
    } else {
        int64_t size = vector_element_size(type);
        memset((uint8_t *)vector->data + old * size, 0, (size_t)((length - old) * size));
    }
    vector->length = length;
}

ALWAYS_INLINE void clear_vector(ws_vector *vector) {
    if (vector->null_count)
        memset(vector->validity, 0xFF, (size_t)round_up(vector->length, 64) / 8);
    if (vector->lengths) {
        vector->lengths = nullptr;
        *(int32_t *)vector->data = 0;
    }
    vector->length = vector->null_count = 0;
}

static void clear_children(ws_vector *vector) {
    for (ws_vector *child = vector->children; child < vector->children + vector->child_count;
         child++) {
        if (child->is_constant)
            continue;
        clear_vector(child);
        if (child->child_count)
            clear_children(child);
    }
}

void ws_vector_reset(ws_vector *vector) {
    if (vector->is_constant || !vector->allocator)
        return;
    clear_children(vector);
    for (; vector; vector = vector->parent)
        clear_vector(vector);
}

void vector_truncate(ws_vector *vector, int64_t length) {
    vector->length = length;
    if (vector->type->kind == WS_VOID)
        bits_fill(vector->validity, 0, length, false);
    if (vector->validity) {
        bits_fill(vector->validity, length, get_validity_size(vector->capacity) * 8, true);
        vector->null_count = bits_count_clear(vector->validity, 0, length);
    }
    if (vector_has_offsets(vector->type))
        length = ((const int32_t *)vector->data)[length];
    for (int i = 0; i < vector->child_count; i++)
        vector_truncate(&vector->children[i], length);
}

void vector_mark(ws_vector *vector) {
    vector->marked_length = vector->length;
    for (int i = 0; i < vector->child_count; i++)
        vector_mark(&vector->children[i]);
}

void vector_rewind(ws_vector *vector) {
    if (vector->null_count) {
        vector->null_count -=
            bits_count_clear(vector->validity, vector->marked_length, vector->length);
        bits_fill(vector->validity, vector->marked_length, vector->length, true);
    }
    vector->length = vector->marked_length;
    for (int i = 0; i < vector->child_count; i++)
        vector_rewind(&vector->children[i]);
}

void vector_copy(Context *cx, ws_vector *to, const ws_vector *from) {
    int64_t length = from->length;
    vector_reserve(cx, to, length);
    if (from->null_count)
        memcpy(to->validity, from->validity, (size_t)(length + 7) / 8);
    if (from->data)
        memcpy(to->data, from->data, (size_t)(get_data_size(from->type, length) - PADDING));
    to->length = length;
    to->null_count = from->null_count;
    for (int i = 0; i < from->child_count; i++)
        vector_copy(cx, &to->children[i], &from->children[i]);
}

/* Describing */

bool vector_is_in_order(const ws_vector *vector) {
    for (int i = 0; i < vector->child_count; i++)
        if (vector->children[i].child_count && !vector_is_in_order(&vector->children[i]))
            return false;
    return !vector->lengths;
}

int64_t vector_get_byte_count(const ws_vector *vector) {
    int64_t bytes = get_data_size(vector->type, vector->length) - get_data_size(vector->type, 0);
    if (vector->null_count)
        bytes += (vector->length + 7) / 8;
    for (int i = 0; i < vector->child_count; i++)
        bytes += vector_get_byte_count(&vector->children[i]);
    return bytes;
}
