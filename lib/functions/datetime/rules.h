/* What the bind rules and the bodies of this family share. */
#pragma once

#include "binder/bind.h"
#include "functions/datetime/clock.h"
#include "value/time_types.h"

extern const Function day_functions[], field_functions[], interval_cast_functions[],
    interval_functions[], make_functions[], time_cast_functions[], time_format_functions[],
    time_operator_functions[], time_parse_functions[], time_unit_functions[], timestamp_functions[];

/* A call of an overload that is in no table, with the mode and position of `call`. */
Expr *bind_step(Binder *binder, const Expr *call, const Function *overload, const ws_type *type,
                Expr **args, int count);
#define BIND_STEP(binder, call, overload, type, ...)                                               \
    bind_step(binder, call, overload, type, ITEMS(Expr *, __VA_ARGS__))

/* A rule for functions that take no implicit casts: the first argument must be a NULL or of the
 * kind that the overload's variant names. */
Expr *bind_exact_kind(Binder *binder, Expr *call);

/* A string's zone, as clock.h takes it. */
Expr *bind_zone(Binder *binder, const Expr *call, Expr *name);

/* Case-insensitive names for a value. A list of these ends with an empty one. */
typedef struct Keyword {
    const char *names; /* separated by spaces */
    int value;
} Keyword;

const Keyword *keyword_find(const Keyword *keywords, Bytes name);

/* The argument's number, as a value of the call's type. */
Emitter emit_retyped;

/* An error in legacy mode too; only a try_ function gives NULL. */
Lanes reject_always(Ir *ir, const Expr *call, Lanes result, Mask lanes, const char *error_class,
                    const char *message);
PRINTF_LIKE(3)
Value call_reject_always(Call *call, const char *error_class, const char *format, ...);

/* As ir_reject, where the error is the one that `explain` fails with. */
Lanes reject_explained(Ir *ir, const Expr *call, Lanes result, Mask lanes, Kernel *explain,
                       const Lanes *args);

/* The call's result, rejecting the lanes that do not fit its type. */
Lanes check_date_range(Ir *ir, const Expr *call, Int days);
Lanes check_timestamp_range(Ir *ir, const Expr *call, Int instant, Mask overflow);
Lanes check_interval_range(Ir *ir, const Expr *call, Int count, Mask overflow,
                           const char *error_class);

#define DEFAULT_TIME_PATTERN "'yyyy-MM-dd HH:mm:ss'"
#define TIMESTAMP_RANGE "Timestamps run from the year -290308 to the year 294247."
#define INTERVAL_RANGE "An interval holds up to 178956970 years, or up to 106751991 days."
