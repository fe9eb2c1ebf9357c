/* The identity of dictionaries. */
#pragma once

#include <stdint.h>

/* A value for ws_vector.dictionary_id that no other dictionary has had. Thread-safe. */
uint64_t dictionary_create_id(void);
