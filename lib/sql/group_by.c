/* The rules for GROUP BY. ROLLUP and CUBE are expanded into grouping sets here. */
#include "sql/parser.h"

enum { MAX_GROUPING_SETS = 1 << 16, MAX_GROUPING_SET_KEYS = 1 << 22 };

typedef struct GroupBy {
    Parser *p;
    Select *select;
    int64_t key_count; /* in all the sets made so far */
} GroupBy;

static void append_keys(GroupBy *g, NodeList *set, NodeList keys) {
    g->key_count += keys.count;
    if (g->key_count > MAX_GROUPING_SET_KEYS)
        context_fail(g->p->cx, parser_position(g->p), "LIMIT_EXCEEDED",
                     "The key count of all grouping sets exceeds the maximum of %d.",
                     MAX_GROUPING_SET_KEYS);
    for (int i = 0; i < keys.count; i++)
        LIST_ADD(g->p->cx, set, keys.items[i]);
}

static void add_set(GroupBy *g, GroupingSets *sets, NodeList set) {
    if (sets->count == MAX_GROUPING_SETS)
        context_fail(g->p->cx, parser_position(g->p), "LIMIT_EXCEEDED",
                     "The grouping set count exceeds the maximum of %d.", MAX_GROUPING_SETS);
    LIST_ADD(g->p->cx, sets, set);
}

/* The union of each set of `left` with each set of `right`. */
static GroupingSets cross_sets(GroupBy *g, GroupingSets left, GroupingSets right) {
    GroupingSets product = {};
    for (int i = 0; i < left.count; i++) {
        for (int j = 0; j < right.count; j++) {
            NodeList set = {};
            append_keys(g, &set, left.items[i]);
            append_keys(g, &set, right.items[j]);
            add_set(g, &product, set);
        }
    }
    return product;
}

static GroupingSets expand_rollup(GroupBy *g, GroupingSets elements) {
    GroupingSets sets = {};
    for (int length = elements.count; length >= 0; length--) {
        NodeList set = {};
        for (int i = 0; i < length; i++)
            append_keys(g, &set, elements.items[i]);
        add_set(g, &sets, set);
    }
    return sets;
}

static GroupingSets expand_cube(GroupBy *g, GroupingSets elements) {
    GroupingSets sets = {};
    add_set(g, &sets, (NodeList){});
    for (int i = 0; i < elements.count; i++)
        sets = cross_sets(g, sets, (GroupingSets){(NodeList[]){elements.items[i], {}}, 2, 2});
    return sets;
}

/* grouping_set: "(" expressions? ")" | expression */
static NodeList parse_grouping_set(GroupBy *g) {
    Parser *p = g->p;
    NodeList set = {};
    if (accept_pair(p, "(", ")"))
        return set;
    bool is_parenthesized = at(p, "(");
    Node *key = parse_expression(p);
    bool is_list = is_parenthesized && node_is_struct(key);
    append_keys(g, &set,
                is_list ? (NodeList){key->args, .count = key->arg_count}
                        : (NodeList){&key, .count = 1});
    append_keys(g, &g->select->groups, set);
    return set;
}

static bool at_grouping_analytics(const Parser *p) {
    return ((at(p, "ROLLUP") || at(p, "CUBE")) && token_is(peek(p), "(")) ||
           (at(p, "GROUPING") && token_is(peek(p), "SETS"));
}

/* grouping_analytics: ("ROLLUP" | "CUBE") "(" grouping_set ("," grouping_set)* ")" |
 *                     "GROUPING" "SETS" "(" element ("," element)* ")"
 * element: grouping_analytics | grouping_set */
static GroupingSets parse_grouping_analytics(GroupBy *g) {
    Parser *p = g->p;
    Token keyword = take(p);
    bool is_explicit = accept(p, "SETS");
    GroupingSets sets = {};
    expect(p, "(");
    nest(p);
    do {
        if (is_explicit && at_grouping_analytics(p)) {
            GroupingSets nested = parse_grouping_analytics(g);
            for (int i = 0; i < nested.count; i++)
                add_set(g, &sets, nested.items[i]);
        } else if (!is_explicit && at(p, "(") && token_is(peek(p), ")")) {
            fail_expecting(p, "a grouping set that is not empty");
        } else {
            add_set(g, &sets, parse_grouping_set(g));
        }
    } while (accept(p, ","));
    unnest(p);
    expect(p, ")");
    if (is_explicit)
        return sets;
    return token_is(keyword, "CUBE") ? expand_cube(g, sets) : expand_rollup(g, sets);
}

/* suffix: "WITH" ("ROLLUP" | "CUBE") | "GROUPING" "SETS" ..., which applies to all the keys */
static void parse_suffix(GroupBy *g) {
    Select *select = g->select;
    GroupingSets keys = {};
    for (int i = 0; i < select->groups.count; i++)
        LIST_ADD(g->p->cx, &keys, (NodeList){&select->groups.items[i], .count = 1});
    if (accept_pair(g->p, "WITH", "ROLLUP"))
        select->grouping_sets = expand_rollup(g, keys);
    else if (accept_pair(g->p, "WITH", "CUBE"))
        select->grouping_sets = expand_cube(g, keys);
    else if (at(g->p, "GROUPING"))
        select->grouping_sets = parse_grouping_analytics(g);
}

/* group_by: "ALL" | expressions suffix? | item ("," item)*
 * item: grouping_analytics | expression */
void parse_group_by(Parser *p, Select *select) {
    select->groups_by_all = accept_lone_all(p);
    if (select->groups_by_all)
        return;
    GroupBy g = {p, .select = select};
    GroupingSets sets = {};
    NodeList common_keys = {};
    do {
        if (at_grouping_analytics(p)) {
            GroupingSets more = parse_grouping_analytics(&g);
            sets = sets.count ? cross_sets(&g, sets, more) : more;
        } else {
            Node *key = parse_expression(p);
            LIST_ADD(p->cx, &common_keys, key);
            LIST_ADD(p->cx, &select->groups, key);
        }
    } while (accept(p, ","));
    if (sets.count)
        select->grouping_sets = cross_sets(&g, sets, (GroupingSets){&common_keys, 1, 1});
    else
        parse_suffix(&g);
}
