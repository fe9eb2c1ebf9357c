/* MD5 of short values, a value a lane. One digest is a chain of dependent steps that keeps a core
 * mostly idle, so a library that computes them one by one is ten times slower. */
#pragma once

#include "ir/values/lanes.h"

/* What fits one block beside its end mark and length. */
enum { MAX_MD5_IN_LANES = 55 };

/* The hexadecimal digest of a materialized, padded value; arbitrary in the lanes where it is
 * longer. */
Lanes emit_md5_lanes(Ir *ir, Lanes text);
