/* Syntax trees back to text, in the way that Spark names a column that has no alias. */
#pragma once

#include "sql/syntax.h"

typedef struct NodePrinter NodePrinter;
struct NodePrinter {
    Buffer *out;
    /* Optional. It may print a node in its own way, and returns whether it did. */
    bool (*override)(NodePrinter *printer, const Node *node);
    void *state;
};

void print_node(NodePrinter *printer, const Node *node);

/* Prints `notation`, in which these stand for parts of `node`:
 *
 *     $1 to $9   an argument; $2{text} is `text` if there is no second argument
 *     $$  $*  $@ the last argument, all but the first, and all
 *     $n         its name
 *     $f  $F     a function's name in lower or upper case, "(", and any DISTINCT
 *     $?  $|  $: the branches of a CASE, a chain of ||, and the fields of a struct */
void print_notation(NodePrinter *printer, const Node *node, const char *notation);
