/* Overload resolution. */
#pragma once

#include "binder/library.h"

/* As bind_call, for a name that has been looked up. */
Expr *bind_overloads(Binder *binder, const Overloads *overloads, Expr *const *args, int count);

/* A field of a struct, or of each struct in an array. */
Expr *bind_field(Binder *binder, Expr *container, int index);
