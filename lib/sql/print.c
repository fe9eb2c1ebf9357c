/* Prints a syntax tree by expanding the notation string of each node. */
#include "sql/print.h"

#include "sql/lexer.h"
#include "value/print.h"

/* An operand may be printed several times at each level, so a name could grow exponentially. */
enum { MAX_NAME_SIZE = 16 << 10 };

static void add_upper_case(Buffer *out, const char *text) {
    for (; *text; text++)
        buffer_add_byte(out, upper_case(*text));
}

static void print_literal(Buffer *out, const Node *node) {
    if (node->value.is_null) {
        buffer_add_text(out, "NULL");
    } else if (node->type->kind == WS_BINARY) {
        buffer_add_text(out, "X'");
        for (int64_t i = 0; i < node->value.bytes.size; i++)
            buffer_format(out, "%02X", node->value.bytes.data[i]);
        buffer_add_byte(out, '\'');
    } else {
        print_value(out, node->type, node->value, PRINT_LEGACY_CAST, nullptr);
    }
}

static void print_arguments(NodePrinter *printer, const Node *node, int first) {
    for (int i = first; i < node->arg_count; i++) {
        if (i > first)
            buffer_add_text(printer->out, ", ");
        print_node(printer, node->args[i]);
    }
}

static void print_branches(NodePrinter *printer, const Node *node) {
    for (int i = 0; i < node->arg_count - 1; i++) {
        buffer_add_text(printer->out, i % 2 ? " THEN " : " WHEN ");
        print_node(printer, node->args[i]);
    }
}

static void print_concatenation(NodePrinter *printer, const Node *node) {
    for (int i = 1; i < node->arg_count; i++)
        buffer_add_text(printer->out, "concat(");
    for (int i = 0; i < node->arg_count; i++) {
        buffer_add_text(printer->out, i ? ", " : "");
        print_node(printer, node->args[i]);
        buffer_add_text(printer->out, i ? ")" : "");
    }
}

static void print_fields(NodePrinter *printer, const Node *node) {
    for (int i = 0; i < node->arg_count; i++) {
        const Node *field = node->args[i];
        const char *name = node_field_name(field);
        buffer_format(printer->out, "%s%s, ", i ? ", " : "",
                      name ? name : context_format(printer->out->cx, "col%d", i + 1));
        print_node(printer, field->kind == NODE_ALIAS ? field->args[0] : field);
    }
}

static void print_function_name(Buffer *out, const Node *call, bool is_upper_case) {
    for (const char *letter = call->name; *letter; letter++)
        buffer_add_byte(out, is_upper_case ? upper_case(*letter) : lower_case(*letter));
    buffer_add_text(out, call->is_distinct ? "(DISTINCT " : "(");
}

/* `notation` is at the digit of $1 or $1{default}. Returns the position of its last character. */
static const char *print_argument(NodePrinter *printer, const Node *node, const char *notation) {
    const char *end = notation[1] == '{' ? strchr(notation, '}') : notation;
    if (*notation - '1' < node->arg_count)
        print_node(printer, node->args[*notation - '1']);
    else if (end != notation)
        buffer_format(printer->out, "%.*s", (int)(end - notation - 2), notation + 2);
    return end;
}

void print_notation(NodePrinter *printer, const Node *node, const char *notation) {
    for (; *notation; notation++) {
        if (*notation != '$') {
            buffer_add_byte(printer->out, *notation);
            continue;
        }
        switch (*++notation) {
        case '$':
            print_node(printer, node->args[node->arg_count - 1]);
            break;
        case '*':
        case '@':
            print_arguments(printer, node, *notation == '*');
            break;
        case 'f':
        case 'F':
            print_function_name(printer->out, node, *notation == 'F');
            break;
        case 'n':
            buffer_add_text(printer->out, node->name ? node->name : "");
            break;
        case '?':
            print_branches(printer, node);
            break;
        case '|':
            print_concatenation(printer, node);
            break;
        case ':':
            print_fields(printer, node);
            break;
        default:
            notation = print_argument(printer, node, notation);
        }
    }
}

/* The notation of a node that needs no more than one. */
static const char *get_notation(const Node *node) {
    static const char *const notations[] = {[NODE_PARAMETER] = ":$n",
                                            [NODE_ARGUMENT] = "?",
                                            [NODE_NAME] = "$n",
                                            [NODE_ORDINAL] = "?",
                                            [NODE_CONSTANT] = "$1",
                                            [NODE_NAMED_ARGUMENT] = "$1",
                                            [NODE_FIELD] = "$1.$n",
                                            [NODE_SUBSCRIPT] = "$1[$2]",
                                            [NODE_STAR] = "*",
                                            [NODE_CALL] = "$f$@)",
                                            [NODE_LAMBDA] = "lambdafunction($1)",
                                            [NODE_ALIAS] = "$1 AS $n",
                                            [NODE_WITH] = "$2",
                                            [NODE_SUBQUERY] = "subquery()"};
    bool has_own = (node->kind == NODE_CALL || node->kind == NODE_WITH) && node->notation;
    return has_own ? node->notation : notations[node->kind];
}

void print_node(NodePrinter *printer, const Node *node) {
    Buffer *out = printer->out;
    if (out->size > MAX_NAME_SIZE || (printer->override && printer->override(printer, node)))
        return;
    switch (node->kind) {
    case NODE_LITERAL:
        print_literal(out, node);
        break;
    case NODE_TIME_LITERAL:
        add_upper_case(out, type_name(out->cx, node->type));
        buffer_format(out, " '%.*s'", BYTES_ARG(node->value.bytes));
        break;
    case NODE_CAST:
        print_notation(printer, node, node->is_try ? "TRY_CAST($1 AS " : "CAST($1 AS ");
        add_upper_case(out, type_name(out->cx, node->type));
        buffer_add_byte(out, ')');
        break;
    case NODE_OPERAND:
        print_node(printer, node->owner);
        break;
    default:
        print_notation(printer, node, get_notation(node));
    }
}
