/* The definition of a built-in function. Each Function in a table is one overload of its name. */
#pragma once

#include "plan/expr.h"

typedef struct Binder Binder;
typedef struct Ir Ir;
typedef struct Lanes Lanes;
typedef struct Call Call;
typedef struct StreamKind StreamKind;
typedef struct Aggregate Aggregate;
typedef struct Generator Generator;

/* Completes an unresolved call whose arguments already fit the signature. It may change the call
 * (its type, option, mode, arguments or function) and return it, return another expression in its
 * place, fail, or return NULL to leave the call to the next overload. */
typedef Expr *BindRule(Binder *binder, Expr *call);

/* Emits the call in lanes; see ir/expression/emit.h. */
typedef Lanes Emitter(Ir *ir, const Expr *call, const Lanes *args);

/* Computes one row's result in C; see ir/expression/kernel.h. */
typedef Value Kernel(Call *call, const Value *args);

typedef enum NullRule {
    /* The result is NULL where an argument is. Arguments after a NULL one are not evaluated, and
     * the body's active lanes hold no NULL. */
    NULLS_PROPAGATE,
    /* The same with the divisor first. Outside ANSI mode, a zero there counts as NULL. */
    NULLS_OF_DIVISION,
    NULLS_PASSED, /* all arguments are evaluated, and the body sees their NULLs */
    NULLS_LAZY,   /* the emitter gets no `args` and evaluates what it needs */
} NullRule;

/* What a function would gain from knowing about its arguments, enough to speculate on it; see
 * ir/stage/speculation.h.
 */
typedef enum SpeculationKind {
    SPECULATE_NOTHING,
    SPECULATE_SMALL,   /* BIGINTs are far from the bounds of their type */
    SPECULATE_FACTORS, /* the same, and so far that they can be multiplied with each other */
    SPECULATE_ASCII,
} SpeculationKind;

typedef enum WindowFunction {
    WINDOW_NONE,
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,     /* (bucket count) */
    WINDOW_LAG,       /* (value, offset, default, whether NULLs are ignored) */
    WINDOW_LEAD,      /* the same */
    WINDOW_NTH_VALUE, /* (value, position from 1, whether NULLs are ignored) */
} WindowFunction;

/* A signature reads "string, int, int = 1 -> string".
 *
 *     int, string, ...   a type by the name that DESCRIBE gives it; arguments are cast to it as
 *                        Spark's implicit casts allow, and `array<string>` works too
 *     year_month, day_time, decimal   any type of that kind, kept as it is
 *     any, integral, real, numeric, array, map, struct, lambda   likewise, by class
 *     T, array<T>        all the Ts are cast to their common type; `T:numeric` bounds it
 *     const int          must be a constant; the body finds a literal
 *     int?               optional
 *     int = 1            optional, with this SQL in its place
 *     string...          zero or more
 *
 * The result is a type, T, array<T>, $1 for the first argument's type, or ? for the bind rule to
 * set. The first overload that the arguments fit without casts wins, or else the first that they
 * fit with them. Where a name has an overload for "decimal, decimal", an integer or a NULL beside a
 * decimal is made one first.
 *
 * Operators are overloads as well: + - * / % div & | ^ ~ negative positive, = <=> < <= > >=, and or
 * not, in(value, item...), case(when, then, ..., else), [](collection, key), and .(struct), whose
 * option is the field's index and whose argument may be an array of structs. So are casts: an
 * overload named "cast" takes no implicit casts, and its result is matched against the target type,
 * so that "integral -> decimal" serves all such pairs.
 *
 * f(x) WITHIN GROUP (ORDER BY ...) calls the overloads named "f within group". Their arguments are
 * x and then three for each sort key: the key, and boolean literals for DESC and for NULLS FIRST.
 */
struct Function {
    const char *name; /* NULL ends a table */
    const char *signature;
    const char *alias_of; /* if set, only `name` is needed too */

    BindRule *bind;

    /* The body: the first of these that is set, unless `bind` replaces the call. */
    const char *expansion; /* SQL over the arguments :1, :2 and so on */
    Emitter *emit;
    Kernel *kernel;
    const Aggregate *aggregate;
    const Generator *generator;
    WindowFunction window; /* of a function that is valid only with OVER */

    NullRule nulls;
    SpeculationKind speculation;
    int variant;               /* distinguishes the overloads that share a body */
    bool is_try;               /* calls run in MODE_TRY, whatever the settings */
    bool never_null;           /* the kernel returns no NULL of its own, outside call_reject */
    bool takes_no_casts;       /* except that of an untyped NULL */
    bool takes_unmaterialized; /* the emitter's arguments may be unmaterialized */
    bool is_volatile;          /* two calls are never merged, and none is a constant */
    const StreamKind *stream;  /* random state, seeded with the call's option; implies volatile */

    /* The body of a function that the session has; see optimizer/extract_user_calls.c. */
    const struct ws_function *user_function;

    /* For the manual, on a name's first overload. A name without a summary is not listed. */
    const char *summary;
    const char *example; /* one expression, or a whole query */
};

/* The tables of one directory of lib/functions, ended by NULL. */
typedef struct Family {
    const char *title;
    const Function *const *tables;
} Family;
