/* Indexes the function tables by name. Aliases and signatures are resolved on a name's first
 * use. */
#include "binder/library.h"

#include "binder/suggest.h"
#include "binder/unsupported.h"

#include <stdlib.h>

static void add_overload(Binder *binder, const Family *family, const Function *function) {
    HashSlot *slot = hash_map_find_name(binder->cx, &binder->functions, function->name);
    if (!slot->value)
        slot->value = context_copy(
            binder->cx, &(Overloads){.name = function->name, .family = family}, sizeof(Overloads));
    Overloads *overloads = slot->value;
    if (function->summary && !overloads->manual) {
        overloads->manual = function;
        overloads->family = family;
    }
    LIST_ADD(binder->cx, &overloads->list,
             (Overload){.function = function, .is_try = function->is_try});
}

static void index_functions(Binder *binder) {
    if (binder->functions.count)
        return;
    for (const Family *const *family = binder->catalog->families; *family; family++)
        for (const Function *const *table = (*family)->tables; *table; table++)
            for (const Function *function = *table; function->name; function++)
                add_overload(binder, *family, function);
}

/* An aggregate that expands into other aggregates has no `aggregate` member, so its family decides.
 */
static bool has_aggregates(const Family *family) {
    for (const Function *function = family->tables[0]; function->name; function++)
        if (function->aggregate)
            return true;
    return false;
}

static void add_alias(Binder *binder, Overloads *overloads, const Function *alias) {
    const Overloads *target = library_find(binder, alias->alias_of);
    if (!target)
        return;
    if (!overloads->manual && target->manual) {
        overloads->manual = target->manual;
        overloads->family = target->family;
    }
    for (int i = 0; i < target->list.count; i++) {
        Overload overload = target->list.items[i];
        overload.is_try |= alias->is_try;
        LIST_ADD(binder->cx, &overloads->list, overload);
    }
}

static void resolve_overloads(Binder *binder, Overloads *overloads) {
    Overloads declared = *overloads;
    overloads->is_ready = true;
    memset(&overloads->list, 0, sizeof overloads->list);
    for (int i = 0; i < declared.list.count; i++) {
        Overload overload = declared.list.items[i];
        if (overload.function->alias_of) {
            add_alias(binder, overloads, overload.function);
        } else {
            overload.signature = signature_parse(binder->cx, overload.function->signature);
            LIST_ADD(binder->cx, &overloads->list, overload);
        }
    }
    overloads->is_aggregate = overloads->manual
                                  ? has_aggregates(overloads->family)
                                  : declared.list.items[0].function->aggregate != nullptr;
}

const Overloads *library_find(Binder *binder, const char *name) {
    index_functions(binder);
    Overloads *overloads = hash_map_find_name(binder->cx, &binder->functions, name)->value;
    if (overloads && !overloads->is_ready)
        resolve_overloads(binder, overloads);
    return overloads && overloads->list.count ? overloads : nullptr;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const Overloads *const *)a)->name, (*(const Overloads *const *)b)->name);
}

OverloadsList library_list(Binder *binder) {
    index_functions(binder);
    HashMap names = binder->functions; /* its slots stay as they are, should the table grow */
    OverloadsList list = {};
    for (int i = 0; i < names.capacity; i++) {
        const Overloads *found =
            names.slots[i].value ? library_find(binder, names.slots[i].key) : nullptr;
        if (found && found->manual)
            LIST_ADD(binder->cx, &list, found);
    }
    if (list.count)
        qsort((void *)list.items, (size_t)list.count, sizeof(Overloads *), compare_names);
    return list;
}

const Overloads *library_find_listed(Binder *binder, const char *name) {
    const Overloads *overloads = library_find(binder, name);
    if (overloads && overloads->manual)
        return overloads;
    if (is_unsupported_function(name))
        BINDER_FAIL(binder, "UNSUPPORTED_FEATURE", "Spark's function `%s` is not supported.", name);
    Suggestion suggestion = {.expected = name};
    OverloadsList all = library_list(binder);
    for (int i = 0; i < all.count; i++)
        suggestion_consider(&suggestion, all.items[i]->name);
    BINDER_FAIL(binder, "UNRESOLVED_ROUTINE", "There is no function named `%.200s`.%s", name,
                suggestion_text(binder->cx, &suggestion, " SHOW FUNCTIONS lists them all."));
}
