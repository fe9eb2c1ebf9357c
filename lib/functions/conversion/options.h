/* The map of options that the JSON and CSV functions take. Names are case-insensitive. */
#pragma once

#include "binder/bind.h"
#include "ir/expression/kernel.h"
#include "value/json.h"

typedef struct Options {
    Context *cx;
    const Expr *call;
    const Settings *settings;
    Bytes names, values;
    bool *is_read; /* by index */
} Options;

/* What is read from a map<string,string> refers to its bytes. */
Options options_open(Context *cx, const Call *call, Bytes map);

/* Refuses any option that has not been read. */
void options_close(const Options *options);

/* NULL if it is not given. */
Value options_get(Options *options, const char *name);
Bytes options_get_text(Options *options, const char *name, const char *default_text);
bool options_get_flag(Options *options, const char *name, bool default_flag);

/* Sets the zone and the patterns, from timeZone, dateFormat, timestampFormat and
 * timestampNTZFormat. */
JsonStyle options_get_time_style(Options *options, bool is_for_parsing);

/* The JsonExtension flags, from allowComments and the other allow options. */
unsigned options_get_json_extensions(Options *options);

/* Makes argument `index`, which is the last or is absent, a literal map. It also runs `prepare`, so
 * that wrong options fail even if there are no rows. */
void bind_options(Binder *binder, Expr *call, int index, Preparer *prepare);
