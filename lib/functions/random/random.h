/* What the files of this family share. */
#pragma once

#include "binder/bind.h"

extern const Function random_number_functions[], identifier_functions[];

/* A Mersenne Twister, for uuid and shuffle. */
extern const StreamKind twister_stream;

/* Takes the seed from the argument at `index`, which it removes, or else a fresh one. */
Expr *bind_seed_at(Binder *binder, Expr *call, int index);
