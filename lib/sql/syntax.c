/* Tests on nodes that both the parser and the binder make. */
#include "sql/syntax.h"

#include "sql/lexer.h"

const char *node_field_name(const Node *node) {
    bool has_name = node->kind == NODE_NAME || node->kind == NODE_FIELD || node->kind == NODE_ALIAS;
    return has_name ? node->name : nullptr;
}

bool node_is_struct(const Node *node) {
    return node->kind == NODE_CALL && names_match(node->name, "struct");
}

bool node_counts_rows(const Node *call) {
    return call->arg_count == 1 && call->args[0]->kind == NODE_STAR && !call->args[0]->owner &&
           !call->args[0]->arg_count && !call->is_distinct && names_match(call->name, "count");
}
