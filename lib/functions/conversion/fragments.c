/* Collects string fragments, and merges adjacent constant ones. */
#include "functions/conversion/fragments.h"

static void add_materialized(Fragments *fragments, Lanes fragment, Mask shown) {
    Ir *ir = fragments->ir;
    if (!mask_is_all(shown)) {
        fragment.size = int_select(ir, shown, fragment.size, int_constant(ir, 0));
        fragment.constant = nullptr;
    }
    fragment.nulls = mask_constant(ir, false);
    LIST_ADD(ir->cx, &fragments->done, fragment);
}

static void flush_text(Fragments *fragments) {
    if (!fragments->text.size)
        return;
    Value text = value_bytes(buffer_bytes(&fragments->text));
    add_materialized(fragments, lanes_constant(fragments->ir, TYPE(STRING), text),
                     fragments->text_shown);
    fragments->text = (Buffer){.cx = fragments->ir->cx};
}

void fragments_add_text(Fragments *fragments, Bytes text, Mask shown) {
    if (mask_is_none(shown) || !text.size)
        return;
    if (shown != fragments->text_shown)
        flush_text(fragments);
    fragments->text_shown = shown;
    buffer_add(&fragments->text, text);
}

void fragments_add(Fragments *fragments, Lanes string, Mask shown) {
    if (mask_is_none(shown) || string.size.max <= 0)
        return;
    if (string.parts) {
        for (int i = 0; i < string.part_count; i++)
            fragments_add(fragments, string.parts[i], shown);
    } else if (string.constant) {
        fragments_add_text(fragments, string.constant->bytes, shown);
    } else {
        flush_text(fragments);
        add_materialized(fragments, string, shown);
    }
}

Lanes fragments_finish(Fragments *fragments) {
    flush_text(fragments);
    if (!fragments->done.count)
        return lanes_constant(fragments->ir, TYPE(STRING), value_bytes(bytes_of("")));
    return fragments->done.count == 1
               ? fragments->done.items[0]
               : lanes_from_parts(fragments->ir, TYPE(STRING), fragments->done.items,
                                  fragments->done.count);
}
