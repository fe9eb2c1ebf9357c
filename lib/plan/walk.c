/* A depth-first traversal of expressions, with an open-addressing set of the visited ids. */
#include "plan/walk.h"

static int *find_slot(const Walk *walk, int key) {
    uint64_t slot = (uint64_t)key * 0x9E3779B97F4A7C15U >> 32;
    for (;; slot++) {
        int *entry = &walk->seen[slot & (uint64_t)(walk->capacity - 1)];
        if (*entry == 0 || *entry == key)
            return entry;
    }
}

static void grow_set(Walk *walk) {
    Walk old = *walk;
    walk->capacity = max64(4 * old.capacity, 64);
    walk->seen = NEW_ARRAY(walk->cx, int, walk->capacity);
    for (int64_t i = 0; i < old.capacity; i++)
        if (old.seen[i])
            *find_slot(walk, old.seen[i]) = old.seen[i];
}

bool walk_has_seen(const Walk *walk, const Expr *expr) {
    return walk->capacity && *find_slot(walk, expr->id + 1);
}

bool walk_add(Walk *walk, const Expr *expr) {
    if (walk_has_seen(walk, expr))
        return false;
    if (2 * ++walk->visited > walk->capacity)
        grow_set(walk);
    *find_slot(walk, expr->id + 1) = expr->id + 1;
    return true;
}

void walk_expr(Walk *walk, const Expr *expr) {
    if (!walk_add(walk, expr))
        return;
    if (walk->visit)
        walk->visit(walk->state, expr);
    if (expr->kind == EXPR_COLUMN && expr->column->definition && walk->enters_definitions)
        walk_expr(walk, expr->column->definition);
    for (int i = 0; i < expr->arg_count; i++)
        walk_expr(walk, expr->args[i]);
}
