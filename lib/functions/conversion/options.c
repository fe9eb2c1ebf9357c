/* Looks up and validates the options of the JSON and CSV functions. */
#include "functions/conversion/options.h"

#include "row/nested.h"
#include "value/json_scanner.h"
#include "value/time_pattern.h"

#define FAIL_OPTIONS(options, ...)                                                                 \
    context_fail((options)->cx, (options)->call->position, __VA_ARGS__)

Options options_open(Context *cx, const Call *call, Bytes map) {
    Bytes names = map_key_array(map);
    return (Options){cx,    call->expr,           call->settings,
                     names, map_value_array(map), NEW_ARRAY(cx, bool, array_length(names))};
}

void options_close(const Options *options) {
    for (int64_t i = 0; i < array_length(options->names); i++)
        if (!options->is_read[i])
            FAIL_OPTIONS(options, "UNSUPPORTED_FEATURE",
                         "The option '%.*s' is not supported. DESCRIBE FUNCTION %s lists those "
                         "that are.",
                         BYTES_ARG(array_get(options->names, TYPE(STRING), i).bytes),
                         options->call->function->name);
}

Value options_get(Options *options, const char *name) {
    Value value = value_null();
    for (int64_t i = 0; i < array_length(options->names); i++) {
        if (text_is_word(array_get(options->names, TYPE(STRING), i).bytes, name)) {
            options->is_read[i] = true;
            value = array_get(options->values, TYPE(STRING), i);
        }
    }
    return value;
}

Bytes options_get_text(Options *options, const char *name, const char *default_text) {
    Value value = options_get(options, name);
    return value.is_null ? bytes_of(default_text) : value.bytes;
}

bool options_get_flag(Options *options, const char *name, bool default_flag) {
    Bytes text = options_get_text(options, name, default_flag ? "true" : "false");
    bool is_set = text_is_word(text, "true");
    if (!is_set && !text_is_word(text, "false"))
        FAIL_OPTIONS(options, "INVALID_OPTIONS", "%s must be 'true' or 'false', not '%.*s'.", name,
                     BYTES_ARG(text));
    return is_set;
}

static bool can_print_step(ws_kind kind, const PatternStep *step) {
    if (step->kind >= STEP_OFFSET && step->kind <= STEP_ZONE_NAME)
        return kind == WS_TIMESTAMP;
    bool has_field = step->kind >= STEP_NUMBER && step->kind <= STEP_NAME;
    return kind != WS_DATE || !has_field || step->field < FIELD_HOUR;
}

static const TimePattern *get_pattern(Options *options, const char *name, ws_kind kind,
                                      Bytes zone_name, bool is_for_parsing) {
    Value text = options_get(options, name);
    if (text.is_null)
        return nullptr;
    const TimePattern *pattern =
        time_pattern_compile(options->cx, options->call->position, text.bytes, is_for_parsing,
                             kind == WS_TIMESTAMP ? zone_name : bytes_of("UTC"));
    for (int i = 0; i < pattern->steps.count && !is_for_parsing; i++)
        if (!can_print_step(kind, &pattern->steps.items[i]))
            FAIL_OPTIONS(options, "INVALID_OPTIONS",
                         "The %s '%.*s' shows a time or a zone, which its type does not have.",
                         name, BYTES_ARG(text.bytes));
    return pattern;
}

JsonStyle options_get_time_style(Options *options, bool is_for_parsing) {
    Bytes zone = options_get_text(options, "timeZone", options->settings->zone_name);
    JsonStyle style = {.zone = zone_find(options->cx, zone)};
    if (!style.zone)
        FAIL_OPTIONS(options, "INVALID_TIMEZONE", "'%.*s' is not a time zone.", BYTES_ARG(zone));
    style.date_pattern = get_pattern(options, "dateFormat", WS_DATE, zone, is_for_parsing);
    style.timestamp_pattern =
        get_pattern(options, "timestampFormat", WS_TIMESTAMP, zone, is_for_parsing);
    style.ntz_pattern =
        get_pattern(options, "timestampNTZFormat", WS_TIMESTAMP_NTZ, zone, is_for_parsing);
    return style;
}

unsigned options_get_json_extensions(Options *options) {
    static const struct {
        const char *name;
        JsonExtension extension;
        bool is_default;
    } flags[] = {
        {"allowSingleQuotes", JSON_SINGLE_QUOTES, true},
        {"allowNonNumericNumbers", JSON_NON_FINITE_NUMBERS, true},
        {"allowUnquotedControlChars", JSON_CONTROL_CHARACTERS, false},
        {"allowComments", JSON_COMMENTS, false},
        {"allowUnquotedFieldNames", JSON_UNQUOTED_NAMES, false},
        {"allowNumericLeadingZeros", JSON_LEADING_ZEROS, false},
        {"allowBackslashEscapingAnyCharacter", JSON_ANY_ESCAPE, false},
    };
    unsigned extensions = 0;
    for (int i = 0; i < COUNT_OF(flags); i++)
        if (options_get_flag(options, flags[i].name, flags[i].is_default))
            extensions |= flags[i].extension;
    return extensions;
}

static Value evaluate_options(Binder *binder, const Expr *call, Expr *options) {
    const ws_type *type = options->type;
    if (type->kind != WS_MAP || !options->is_constant)
        bind_fail(binder, options, "INVALID_OPTIONS.NON_MAP_FUNCTION",
                  "Give the options as a constant map('name', 'value', ...).");
    if (type_child(type, 0)->kind != WS_STRING || type_child(type, 1)->kind != WS_STRING)
        bind_fail(binder, options, "INVALID_OPTIONS.NON_STRING_TYPE",
                  "The options must be a map<string,string>, not a %s.",
                  type_name(bind_context(binder), type));
    Value map = bind_constant(binder, call, options);
    if (map.is_null)
        bind_fail(binder, options, "INVALID_OPTIONS.NON_MAP_FUNCTION", "The options are NULL.");
    return map;
}

void bind_options(Binder *binder, Expr *call, int index, Preparer *prepare) {
    Context *cx = bind_context(binder);
    Bytes empty = array_build(cx, TYPE(STRING), nullptr, 0);
    Value map = index < call->arg_count ? evaluate_options(binder, call, call->args[index])
                                        : value_bytes(map_build(cx, empty, empty));
    Expr **args = NEW_ARRAY(cx, Expr *, index + 1);
    memcpy((void *)args, (const void *)call->args, (size_t)index * sizeof *args);
    args[index] = bind_literal(binder, type_map(cx, TYPE(STRING), TYPE(STRING)), map);
    call->args = args;
    call->arg_count = index + 1;
    prepare(cx, &(Call){.cx = cx, .expr = call, .settings = bind_settings(binder)}, map.bytes);
}
