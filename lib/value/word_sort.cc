/* A C interface to std::sort and std::nth_element. */
#include "value/word_sort.h"

#include <algorithm>

void words_sort(uint64_t *begin, uint64_t *end) {
    std::sort(begin, end);
}

void words_select(uint64_t *begin, uint64_t *nth, uint64_t *end) {
    std::nth_element(begin, nth, end);
}
