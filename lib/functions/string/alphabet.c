/* ASCII characters index a table, and the others are found by binary search. */
#include "functions/string/alphabet.h"

#include <stdlib.h>

typedef struct Letter {
    uint32_t key;
    int32_t position;
} Letter;

struct Alphabet {
    int32_t ascii_positions[ASCII_COUNT];
    LIST(Letter) others; /* sorted */
};

static int compare_letters(const void *left, const void *right) {
    const Letter *a = left, *b = right;
    return a->key == b->key ? a->position - b->position : a->key < b->key ? -1 : 1;
}

void *alphabet_prepare(Context *cx, const Call *, Bytes text) {
    Alphabet *alphabet = NEW(cx, Alphabet);
    int32_t position = 1;
    for (int64_t offset = 0; offset < text.size; offset = utf8_next(text, offset), position++) {
        uint32_t key = get_character_key(text, offset);
        if (key >= ASCII_COUNT)
            LIST_ADD(cx, &alphabet->others, (Letter){key, position});
        else if (!alphabet->ascii_positions[key])
            alphabet->ascii_positions[key] = position;
    }
    if (alphabet->others.count)
        qsort(alphabet->others.items, (size_t)alphabet->others.count, sizeof(Letter),
              compare_letters);
    return alphabet;
}

int32_t alphabet_find_position(const Alphabet *alphabet, Bytes text, int64_t offset) {
    uint32_t key = get_character_key(text, offset);
    if (key < ASCII_COUNT)
        return alphabet->ascii_positions[key];
    const Letter *letters = alphabet->others.items;
    int low = 0;
    for (int high = alphabet->others.count; low < high;) {
        int middle = low + (high - low) / 2;
        if (letters[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < alphabet->others.count && letters[low].key == key ? letters[low].position : 0;
}
