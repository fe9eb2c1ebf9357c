/* What the files of this family share. */
#pragma once

#include "binder/bind.h"

extern const Function predicate_functions[], conditional_functions[], try_functions[];

/* Whether this is a call of =. */
bool is_equality(const Expr *expr);

/* The expression, but NULL wherever its evaluation fails. */
Expr *bind_null_on_error(Binder *binder, Expr *expr);
