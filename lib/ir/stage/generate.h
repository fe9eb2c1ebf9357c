/* A generator as an inner loop of its stage. */
#pragma once

#include "ir/expression/elements.h"
#include "plan/plan.h"

/* A generator yields a row for each element. Its columns are the values of elements_read. */
struct Generator {
    Elements (*emit)(Ir *ir, const Expr *call);
    bool has_position;   /* the element's index comes first */
    bool spreads_fields; /* the element is a struct, whose fields are the columns */
};

/* Opens the loop and defines the node's columns in it. The caller closes it with ir_close. */
MaskScope *generate_open(Ir *ir, const Plan *node);
