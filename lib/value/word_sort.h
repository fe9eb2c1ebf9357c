/* The C++ library's sorting and selection, for 64-bit words. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void words_sort(uint64_t *begin, uint64_t *end);

/* Puts at `nth` the word that sorting would, with none greater before it and none less after it. */
void words_select(uint64_t *begin, uint64_t *nth, uint64_t *end);

#ifdef __cplusplus
}
#endif
