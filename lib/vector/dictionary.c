/* A process-wide counter of dictionary ids. */
#include "vector/dictionary.h"

uint64_t dictionary_create_id(void) {
    static _Atomic uint64_t last_id;
    return ++last_id;
}
