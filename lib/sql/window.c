/* The rules for OVER and the WINDOW clause. */
#include "sql/parser.h"

/* frame_bound: ("UNBOUNDED" | expression) ("PRECEDING" | "FOLLOWING") | "CURRENT" "ROW" */
static WindowBound parse_frame_bound(Parser *p) {
    if (accept_pair(p, "CURRENT", "ROW"))
        return (WindowBound){.is_current_row = true};
    WindowBound bound = {.offset = accept(p, "UNBOUNDED") ? nullptr : parse_expression(p)};
    bound.is_preceding = accept(p, "PRECEDING");
    if (!bound.is_preceding && !accept(p, "FOLLOWING"))
        fail_expecting(p, "PRECEDING or FOLLOWING");
    return bound;
}

/* frame: ("ROWS" | "RANGE") (frame_bound | "BETWEEN" frame_bound "AND" frame_bound) */
static void parse_frame(Parser *p, WindowSpec *window) {
    window->has_frame = true;
    window->is_range = token_is(take(p), "RANGE");
    bool has_end = accept(p, "BETWEEN");
    window->start = parse_frame_bound(p);
    if (has_end)
        expect(p, "AND");
    window->end = has_end ? parse_frame_bound(p) : (WindowBound){.is_current_row = true};
}

/* window: name | "(" name ")" |
 *         "(" (("PARTITION" | "DISTRIBUTE" | "CLUSTER") "BY" expressions)?
 *             (("ORDER" | "SORT") "BY" orderings)? frame? ")" */
WindowSpec *parse_window(Parser *p) {
    WindowSpec *window = NEW(p->cx, WindowSpec);
    window->position = parser_position(p);
    if (!accept(p, "(")) {
        window->reference = parse_name(p);
        return window;
    }
    if (token_is_name(p->token) && token_is(peek(p), ")")) {
        window->reference = parse_name(p);
    } else {
        if (accept_pair(p, "PARTITION", "BY") || accept_pair(p, "DISTRIBUTE", "BY") ||
            accept_pair(p, "CLUSTER", "BY"))
            window->partition_keys = parse_expressions(p);
        if (accept_pair(p, "ORDER", "BY") || accept_pair(p, "SORT", "BY"))
            window->order = parse_orderings(p);
        if (at(p, "ROWS") || at(p, "RANGE"))
            parse_frame(p, window);
    }
    expect(p, ")");
    return window;
}

/* window_clause: ("WINDOW" name "AS" window ("," name "AS" window)*)? */
Relation *parse_window_clause(Parser *p, Relation *query) {
    if (!at(p, "WINDOW"))
        return query;
    Relation *clause = relation_new(p, RELATION_WINDOW_CLAUSE, query);
    take(p);
    do {
        const char *name = parse_name(p);
        expect(p, "AS");
        LIST_ADD(p->cx, &clause->windows, (NamedWindow){name, parse_window(p)});
    } while (accept(p, ","));
    return clause;
}
