#include "parquet/column_reader.h"

#include "schema.h"

#include <stdlib.h>

typedef struct FieldNode FieldNode;

/* One field of the table's type. */
struct FieldNode {
    const ws_type *type;
    const ParquetField *field; /* NULL if every element is NULL */
    LeafReader *leaf;          /* its own, or the one below it whose levels it follows */
    FieldNode *children;
    const ws_vector **child_vectors;
    Buffer offsets, is_valid, validity_bitmap;
};

struct ColumnReader {
    const RowGroup *row_group;
    const char *name;
    FieldNode root;
    int leaf_count;
    LeafReader leaves[];
};

/* Creating */

static int count_leaves(const ws_type *type) {
    int count = 0;
    for (int i = 0; i < ws_type_field_count(type); i++)
        count += count_leaves(ws_type_field(type, i).type);
    return count ? count : 1;
}

static LeafReader *add_leaf(ColumnReader *reader, const ParquetField *field, const ws_type *type,
                            bool is_nested) {
    LeafReader *leaf = &reader->leaves[reader->leaf_count++];
    leaf_init(leaf, reader->row_group, field, type, is_nested);
    return leaf;
}

static ws_status match_node(ColumnReader *reader, FieldNode *node, const ParquetField *field,
                            const ws_type *file_type, ws_error *error);

static ws_status match_children(ColumnReader *reader, FieldNode *node, const ws_type *file_type,
                                ws_error *error) {
    int count = ws_type_field_count(node->type);
    node->children = calloc((size_t)count + 1, sizeof *node->children);
    node->child_vectors = calloc((size_t)count + 1, sizeof *node->child_vectors);
    if (!node->children || !node->child_vectors)
        return fail_out_of_memory(error);
    for (int i = 0; i < count; i++) {
        ws_field child = ws_type_field(node->type, i);
        int index = schema_find_field(file_type, child.name, i);
        node->children[i].type = child.type;
        if (index >= 0)
            TRY(match_node(reader, &node->children[i], &node->field->children[index],
                           ws_type_field(file_type, index).type, error));
        if (!node->leaf)
            node->leaf = node->children[i].leaf;
    }
    const ParquetField *first_leaf = node->field;
    while (first_leaf->child_count)
        first_leaf = first_leaf->children;
    if (!node->leaf)
        node->leaf = add_leaf(reader, first_leaf, ws_type_of(WS_VOID), true);
    return WS_OK;
}

static ws_status match_node(ColumnReader *reader, FieldNode *node, const ParquetField *field,
                            const ws_type *file_type, ws_error *error) {
    if (!field_is_readable_as(field, node->type))
        return fail_type_mismatch(error, reader->name, file_type, node->type);
    if (field->kind == WS_VOID)
        return WS_OK;
    node->field = field;
    if (field->child_count)
        return match_children(reader, node, file_type, error);
    node->leaf = add_leaf(reader, field, node->type, node != &reader->root);
    return WS_OK;
}

ws_status column_reader_create(const RowGroup *row_group, const ParquetField *field,
                               const ws_type *file_type, ws_field column, ColumnReader **result,
                               ws_error *error) {
    ColumnReader *reader = *result =
        calloc(1, sizeof *reader + (size_t)count_leaves(column.type) * sizeof(LeafReader));
    if (!reader)
        return fail_out_of_memory(error);
    reader->row_group = row_group;
    reader->name = column.name;
    reader->root.type = column.type;
    if (field && field->unsupported_type)
        return fail(error, "FAILED_READ_FILE", "column `%s` holds %s, which is not supported.",
                    column.name, field->unsupported_type);
    return field ? match_node(reader, &reader->root, field, file_type, error) : WS_OK;
}

static void destroy_node(FieldNode *node, const ws_allocator *allocator) {
    for (int i = 0; node->children && node->children[i].type; i++)
        destroy_node(&node->children[i], allocator);
    free(node->children);
    free(node->child_vectors);
    buffer_free(&node->offsets, allocator);
    buffer_free(&node->is_valid, allocator);
    buffer_free(&node->validity_bitmap, allocator);
}

void column_reader_free(ColumnReader *reader) {
    if (!reader)
        return;
    for (int i = 0; i < reader->leaf_count; i++)
        leaf_destroy(&reader->leaves[i]);
    destroy_node(&reader->root, reader->row_group->allocator);
    free(reader);
}

/* Reading */

static ws_status add_column_name(const ColumnReader *reader, ws_status status, ws_error *error) {
    if (status == WS_OK || status == WS_OUT_OF_MEMORY)
        return status;
    return fail(error, "FAILED_READ_FILE", "in column `%s`, %s", reader->name, error->message);
}

LeafReader *column_get_flat_leaf(const ColumnReader *reader) {
    return reader->root.children ? nullptr : reader->root.leaf;
}

void column_skip(ColumnReader *reader, int64_t row_count) {
    for (int i = 0; i < reader->leaf_count; i++)
        reader->leaves[i].skip_count += row_count;
}

ws_status column_limit_rows(ColumnReader *reader, int64_t *row_count, ws_error *error) {
    for (int i = 0; i < reader->leaf_count; i++)
        TRY(add_column_name(reader, leaf_limit_rows(&reader->leaves[i], row_count, error), error));
    return WS_OK;
}

ws_status column_read(ColumnReader *reader, int64_t row_count, ws_error *error) {
    for (int i = 0; i < reader->leaf_count; i++)
        TRY(add_column_name(reader, leaf_read(&reader->leaves[i], row_count, error), error));
    return WS_OK;
}

/* Assembling. A slot that repeats at a deeper level than a node's continues an element of it. */

static int64_t assemble_structs(const FieldNode *node) {
    const ParquetField *field = node->field;
    const LeafReader *leaf = node->leaf;
    const uint32_t *repetitions = leaf->repetition_levels.data,
                   *definitions = leaf->definition_levels.data;
    uint8_t *is_valid = node->is_valid.data;
    int64_t count = 0;
    for (int64_t i = 0; i < leaf->slot_count; i++) {
        is_valid[count] = definitions[i] >= field->definition_level;
        count += definitions[i] >= field->element_level &&
                 (!repetitions || repetitions[i] <= field->repetition_level);
    }
    return count;
}

static int64_t assemble_lists(const FieldNode *node) {
    const ParquetField *field = node->field;
    const LeafReader *leaf = node->leaf;
    const uint32_t *repetitions = leaf->repetition_levels.data,
                   *definitions = leaf->definition_levels.data;
    uint8_t *is_valid = node->is_valid.data;
    int32_t *offsets = node->offsets.data, child_count = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < leaf->slot_count; i++) {
        offsets[count] = child_count;
        is_valid[count] = definitions[i] + 1 >= field->definition_level;
        count += definitions[i] >= field->element_level && repetitions[i] < field->repetition_level;
        child_count +=
            definitions[i] >= field->definition_level && repetitions[i] <= field->repetition_level;
    }
    offsets[count] = child_count;
    return count;
}

static ws_status fail_inconsistent_levels(ws_error *error) {
    return fail_corrupt(error, "the levels do not agree with each other");
}

static ws_status borrow_node(FieldNode *node, ws_borrower *borrower, int64_t length,
                             const ws_vector **vector, ws_error *error) {
    if (!node->field)
        return ws_borrow_constant(borrower, node->type, ws_null(), length, vector, error);
    if (!node->children) {
        if (node->leaf->values.count != length)
            return fail_inconsistent_levels(error);
        return leaf_borrow(node->leaf, borrower, 0, length, vector, error);
    }
    const ws_allocator *allocator = node->leaf->row_group->allocator;
    int64_t capacity = node->leaf->slot_count + 1;
    bool is_struct = node->field->kind == WS_STRUCT;
    if (capacity > INT32_MAX)
        return fail_corrupt(error, "a batch has more than 2^31 elements");
    TRY(buffer_reserve(&node->is_valid, allocator, capacity, error));
    if (!is_struct)
        TRY(buffer_reserve(&node->offsets, allocator, capacity * (int64_t)sizeof(int32_t), error));
    if ((is_struct ? assemble_structs(node) : assemble_lists(node)) != length)
        return fail_inconsistent_levels(error);
    int64_t child_length = is_struct ? length : ((const int32_t *)node->offsets.data)[length];
    for (int i = 0; node->children[i].type; i++)
        TRY(borrow_node(&node->children[i], borrower, child_length, &node->child_vectors[i],
                        error));
    TRY(pack_bits(&node->validity_bitmap, allocator, node->is_valid.data, length, error));
    ws_buffers buffers = {length, node->validity_bitmap.data, node->offsets.data,
                          .children = node->child_vectors};
    return ws_borrow_vector(borrower, node->type, &buffers, vector, error);
}

ws_status column_borrow(ColumnReader *reader, ws_borrower *borrower, int64_t first, int64_t count,
                        const ws_vector **vector, ws_error *error) {
    LeafReader *leaf = column_get_flat_leaf(reader);
    ws_status status = leaf ? leaf_borrow(leaf, borrower, first, count, vector, error)
                            : borrow_node(&reader->root, borrower, count, vector, error);
    return add_column_name(reader, status, error);
}
