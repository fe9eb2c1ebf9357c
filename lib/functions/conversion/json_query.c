/* The functions that extract parts of JSON text without a schema. Malformed text gives NULL. */
#include "binder/bind.h"
#include "functions/conversion/tables.h"
#include "ir/expression/kernel.h"
#include "row/nested.h"
#include "value/json_scanner.h"

static JsonScanner start_scanner(Call *call, Bytes text) {
    return json_start(call->cx, text, JSON_SINGLE_QUOTES | JSON_CONTROL_CHARACTERS);
}

/* Paths */

typedef enum PathStepKind { PATH_END, PATH_MEMBER, PATH_INDEX, PATH_EACH_ELEMENT } PathStepKind;

typedef struct PathStep {
    PathStepKind kind;
    Bytes name;
    int64_t index;
} PathStep;

/* Spark allows white space before its longer symbols, and before names and numbers. */
static bool accept_symbol(Scan *scan, const char *symbol) {
    Scan ahead = *scan;
    scan_spaces(&ahead);
    if (!scan_word(&ahead, symbol))
        return false;
    *scan = ahead;
    return true;
}

static bool is_blank(Scan scan) {
    scan_spaces(&scan);
    return scan_is_done(&scan);
}

static bool read_name(Scan *scan, const char *terminators, PathStep *step) {
    scan_spaces(scan);
    const uint8_t *start = scan->at;
    while (!scan_is_done(scan) && !is_one_of(*scan->at, terminators))
        scan->at++;
    *step = (PathStep){PATH_MEMBER, .name = {start, scan->at - start}};
    return step->name.size > 0;
}

/* step: "." name | "['" name "']" | "[" index "]" | "[*]". Spark's ".*" never matches. */
static bool read_step(Scan *scan, PathStep *step) {
    if (accept_symbol(scan, ".*") || accept_symbol(scan, "['*']"))
        return false;
    if (scan_byte(scan, '.'))
        return read_name(scan, ".[", step);
    if (accept_symbol(scan, "['"))
        return read_name(scan, "'", step) && accept_symbol(scan, "']");
    if (!scan_byte(scan, '['))
        return false;
    step->kind = scan_byte(scan, '*') ? PATH_EACH_ELEMENT : PATH_INDEX;
    if (step->kind == PATH_INDEX)
        scan_spaces(scan);
    return (step->kind == PATH_EACH_ELEMENT || scan_digits(scan, 1, 18, &step->index)) &&
           scan_byte(scan, ']');
}

/* Returns the steps up to PATH_END, or NULL if the path can match nothing. */
static void *prepare_path(Context *cx, const Call *, Bytes text) {
    Scan scan = scan_of(text);
    if (!scan_byte(&scan, '$'))
        return nullptr;
    LIST(PathStep) steps = {};
    while (!is_blank(scan)) {
        PathStep step = {};
        if (!read_step(&scan, &step))
            return nullptr;
        LIST_ADD(cx, &steps, step);
    }
    LIST_ADD(cx, &steps, (PathStep){.kind = PATH_END});
    return steps.items;
}

/* get_json_object */

/* How a matched value is written. */
typedef enum MatchStyle {
    STYLE_BARE,      /* a string loses its quotes */
    STYLE_JSON,      /* as it is */
    STYLE_FLATTENED, /* an array is replaced by its elements, at any depth */
} MatchStyle;

typedef struct Extraction {
    JsonScanner scanner;
    Buffer out;
    int collection_depth; /* Spark collects matches with a writer that escapes no surrogates */
} Extraction;

static bool extract(Extraction *self, JsonToken token, const PathStep *step, MatchStyle style);

static void separate_item(Buffer *out) {
    if (out->size && out->data[out->size - 1] != '[')
        buffer_add_byte(out, ',');
}

/* Returns the number of elements that match. */
static int64_t extract_from_each(Extraction *self, const PathStep *step, MatchStyle style) {
    int64_t match_count = 0;
    while (json_next_element(&self->scanner))
        match_count += extract(self, json_read_value(&self->scanner), step, style);
    return match_count;
}

static int64_t extract_as_array(Extraction *self, const PathStep *step, MatchStyle style) {
    separate_item(&self->out);
    buffer_add_byte(&self->out, '[');
    int64_t match_count = extract_from_each(self, step, style);
    buffer_add_byte(&self->out, ']');
    return match_count;
}

/* As extract_as_array, but one match gets no brackets, and none leaves no output. */
static bool collect_matches(Extraction *self, const PathStep *step, MatchStyle style) {
    Buffer *out = &self->out;
    int64_t start = out->size;
    self->collection_depth++;
    int64_t match_count = extract_as_array(self, step, style);
    self->collection_depth--;
    if (match_count == 0) {
        out->size = start;
    } else if (match_count == 1) {
        start += out->data[start] == ',';
        out->size -= 2;
        memmove(out->data + start, out->data + start + 1, (size_t)(out->size - start));
    }
    return match_count > 0;
}

static bool extract_from_array(Extraction *self, const PathStep *step, MatchStyle style) {
    bool precedes_each = step[1].kind == PATH_EACH_ELEMENT;
    if (step->kind == PATH_EACH_ELEMENT) {
        if (precedes_each)
            return extract_as_array(self, step + 2, STYLE_FLATTENED) > 0;
        if (style == STYLE_JSON)
            return extract_as_array(self, step + 1, style) > 0;
        return collect_matches(self, step + 1, style == STYLE_BARE ? STYLE_JSON : style);
    }
    bool is_found = false;
    for (int64_t index = 0; json_next_element(&self->scanner); index++) {
        JsonToken token = json_read_value(&self->scanner);
        if (index == step->index)
            is_found = extract(self, token, step + 1, precedes_each ? STYLE_JSON : style);
        else
            json_skip(&self->scanner, token);
    }
    return is_found;
}

static bool extract_from_object(Extraction *self, const PathStep *step, MatchStyle style) {
    bool is_found = false;
    while (json_next_member(&self->scanner)) {
        bool is_named = !is_found && bytes_equal(json_get_string(&self->scanner), step->name);
        JsonToken token = json_read_value(&self->scanner);
        if (is_named && token != JSON_NULL)
            is_found = extract(self, token, step + 1, style);
        else
            json_skip(&self->scanner, token);
    }
    return is_found;
}

/* Reads the value that began with `token`, and writes what the rest of the path matches in it. */
static bool extract(Extraction *self, JsonToken token, const PathStep *step, MatchStyle style) {
    if (step->kind == PATH_END) {
        if (token == JSON_ARRAY && style == STYLE_FLATTENED)
            return extract_from_each(self, step, style) > 0;
        separate_item(&self->out);
        if (token == JSON_STRING && style == STYLE_BARE)
            buffer_add(&self->out, json_get_string(&self->scanner));
        else
            json_copy(&self->scanner, token, &self->out, self->collection_depth == 0);
        return true;
    }
    if (token == (step->kind == PATH_MEMBER ? JSON_OBJECT : JSON_ARRAY))
        return (token == JSON_OBJECT ? extract_from_object : extract_from_array)(self, step, style);
    json_skip(&self->scanner, token);
    return false;
}

static Value get_json_object(Call *call, const Value *args) {
    const PathStep *path = call_prepared(call, args, 1, prepare_path);
    Extraction self = {start_scanner(call, args[0].bytes), .out.cx = call->cx};
    bool is_found = path && extract(&self, json_read_value(&self.scanner), path, STYLE_BARE);
    return is_found && !self.scanner.has_failed ? value_bytes(buffer_bytes(&self.out))
                                                : value_null();
}

/* The other functions */

static Value count_elements(Call *call, const Value *args) {
    JsonScanner scanner = start_scanner(call, args[0].bytes);
    if (json_read_value(&scanner) != JSON_ARRAY)
        return value_null();
    int64_t count = 0;
    for (; json_next_element(&scanner); count++)
        json_skip(&scanner, json_read_value(&scanner));
    return scanner.has_failed ? value_null() : value_integer(count);
}

static Value list_keys(Call *call, const Value *args) {
    JsonScanner scanner = start_scanner(call, args[0].bytes);
    if (json_read_value(&scanner) != JSON_OBJECT)
        return value_null();
    LIST(Value) keys = {};
    while (json_next_member(&scanner)) {
        LIST_ADD(call->cx, &keys, value_bytes(json_get_string(&scanner)));
        json_skip(&scanner, json_read_value(&scanner));
    }
    return scanner.has_failed
               ? value_null()
               : value_bytes(array_build(call->cx, TYPE(STRING), keys.items, keys.count));
}

/* Returns whether the text is a well-formed object. */
static bool read_members(Call *call, Bytes text, const Value *names, Value *members, int count) {
    JsonScanner scanner = start_scanner(call, text);
    if (json_read_value(&scanner) != JSON_OBJECT)
        return false;
    while (json_next_member(&scanner)) {
        Bytes name = json_get_string(&scanner);
        JsonToken token = json_read_value(&scanner);
        Value member = value_null();
        for (int i = 0; i < count && token != JSON_NULL; i++) {
            if (names[i].is_null || !bytes_equal(names[i].bytes, name))
                continue;
            if (member.is_null)
                member = value_bytes(json_read_as_text(&scanner, token));
            members[i] = member;
        }
        if (member.is_null)
            json_skip(&scanner, token);
    }
    return !scanner.has_failed;
}

static Value build_tuple(Call *call, const Value *args) {
    int count = call->expr->arg_count - 1;
    Value *members = context_alloc(call->cx, (size_t)count * sizeof *members);
    for (int i = 0; i < count; i++)
        members[i] = value_null();
    if (!args[0].is_null && !read_members(call, args[0].bytes, args + 1, members, count))
        for (int i = 0; i < count; i++)
            members[i] = value_null();
    return value_bytes(struct_build(call->cx, call->expr->type, members));
}

static Expr *bind_tuple(Binder *binder, Expr *call) {
    Context *cx = bind_context(binder);
    ws_field *fields = NEW_ARRAY(cx, ws_field, call->arg_count);
    for (int i = 0; i < call->arg_count; i++) {
        if (call->args[i]->type->kind != WS_STRING)
            bind_fail(binder, call, "DATATYPE_MISMATCH.NON_STRING_TYPE",
                      "Argument %d of json_tuple must be a string, but it is %s.", i + 1,
                      type_name(cx, call->args[i]->type));
        fields[i] = (ws_field){context_format(cx, "c%d", i), TYPE(STRING)};
    }
    call->type = type_struct(cx, fields, call->arg_count - 1);
    return BIND_CALL(binder, "inline", BIND_CALL(binder, "array", bind_overload(binder, call)));
}

const Function json_query_functions[] = {
    {.name = "get_json_object",
     .signature = "string, string -> string",
     .kernel = get_json_object,
     .takes_no_casts = true,
     .summary = "The part of JSON text at a path: $ followed by steps such as .name, ['name'], [0] "
                "and [*].",
     .example = "get_json_object('{\"tags\": [\"new\", \"sale\"]}', '$.tags[1]')"},
    {.name = "json_array_length",
     .signature = "string -> int",
     .kernel = count_elements,
     .takes_no_casts = true,
     .summary = "The number of elements in a JSON array.",
     .example = "json_array_length('[1, [2, 3]]')"},
    {.name = "json_object_keys",
     .signature = "string -> array<string>",
     .kernel = list_keys,
     .takes_no_casts = true,
     .summary = "The names of a JSON object's members.",
     .example = "json_object_keys('{\"id\": 7, \"tags\": []}')"},
    {.name = "json_tuple",
     .signature = "any, any, any... -> ?",
     .bind = bind_tuple,
     .kernel = build_tuple,
     .nulls = NULLS_PASSED,
     .never_null = true,
     .summary = "One row, with a column of text for each named member of a JSON object.",
     .example = "SELECT json_tuple('{\"id\": 7, \"item\": \"tea\"}', 'item', 'id')"},
    {},
};
