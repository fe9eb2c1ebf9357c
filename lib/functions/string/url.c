/* parse_url, and the percent-encoding of HTML forms. */
#include "functions/string/text.h"
#include "value/number_text.h"
#include "value/regex.h"
#include "value/scan.h"
#include "value/uri.h"

static Value encode_url(Call *call, const Value *args) {
    Bytes text = utf8_repair(call->cx, args[0].bytes);
    uint8_t *out = context_alloc(call->cx, 3 * (size_t)text.size), *end = out;
    for (int64_t i = 0; i < text.size; i++) {
        uint8_t c = text.data[i];
        if (is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_' || c == '*' || c == ' ')
            *end++ = c == ' ' ? '+' : c;
        else
            end = text_put(end, (Bytes){ITEMS(uint8_t, '%', hex_digit(c >> 4), hex_digit(c & 15))});
    }
    context_check_size(call->cx, end - out);
    return value_bytes((Bytes){out, end - out});
}

/* The byte that two hexadecimal digits encode, or -1. Java also takes a sign for the first. */
static int decode_escape(const uint8_t *digits) {
    bool is_signed = digits[0] == '+' || (digits[0] == '-' && digits[1] == '0');
    int high = is_signed ? 0 : digit_value(digits[0]), low = digit_value(digits[1]);
    return high < 16 && low < 16 ? high << 4 | low : -1;
}

static Value decode_url(Call *call, const Value *args) {
    Bytes text = utf8_repair(call->cx, args[0].bytes);
    uint8_t *out = text_alloc(call->cx, text.size), *end = out;
    for (int64_t i = 0; i < text.size; i++) {
        int c = text.data[i] == '+' ? ' ' : text.data[i];
        if (c == '%') {
            c = i + 2 < text.size ? decode_escape(text.data + i + 1) : -1;
            i += 2;
        }
        if (c < 0 && call->expr->mode == MODE_TRY)
            return value_null();
        if (c < 0)
            call_fail(call, "CANNOT_DECODE_URL",
                      "In '%.*s', a %% is not followed by two hexadecimal digits. try_url_decode "
                      "gives NULL instead.",
                      BYTES_ARG(text));
        *end++ = (uint8_t)c;
    }
    return value_bytes(utf8_repair(call->cx, (Bytes){out, end - out}));
}

/* Its `data` is NULL if the URI lacks the part, or no part has that name. */
static Bytes get_part(const Uri *uri, Bytes name) {
    Bytes file = uri->path;
    if (uri->query.data)
        file.size = uri->query.data + uri->query.size - file.data;
    const struct {
        const char *name;
        Bytes text;
    } parts[] = {{"HOST", uri->host},           {"PATH", uri->path},         {"QUERY", uri->query},
                 {"REF", uri->fragment},        {"PROTOCOL", uri->scheme},   {"FILE", file},
                 {"AUTHORITY", uri->authority}, {"USERINFO", uri->user_info}};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (bytes_equal(name, bytes_of(parts[i].name)))
            return parts[i].text;
    return (Bytes){};
}

/* In Spark the key is a regular expression. */
static void *prepare_key(Context *cx, const Call *call, Bytes key) {
    Buffer pattern = {.cx = cx};
    buffer_add_text(&pattern, "(&|^)");
    buffer_add(&pattern, key);
    buffer_add_text(&pattern, "=([^&]*)");
    return regex_compile(cx, call->expr->position, buffer_bytes(&pattern));
}

static Value parse_url(Call *call, const Value *args) {
    bool has_key = call->expr->arg_count > 2;
    if (has_key && !bytes_equal(args[1].bytes, bytes_of("QUERY")))
        return value_null();
    Bytes text = args[0].bytes.size ? utf8_repair(call->cx, args[0].bytes) : bytes_of("");
    Uri uri;
    if (!uri_parse(text, &uri))
        return call_reject(call, "INVALID_URL",
                           "'%.*s' is not a valid URL. try_parse_url gives NULL instead.",
                           BYTES_ARG(text));
    Bytes part = get_part(&uri, args[1].bytes);
    if (!part.data || !has_key)
        return part.data ? value_bytes(part) : value_null();
    Matcher matcher = matcher_start(call->cx, call_prepared(call, args, 2, prepare_key), part);
    return matcher_find(&matcher) ? value_bytes(matcher_group(&matcher, 2)) : value_null();
}

const Function url_functions[] = {
    {.name = "url_encode",
     .signature = "string -> string",
     .emit = emit_ascii_kernel,
     .kernel = encode_url,
     .never_null = true,
     .summary = "A string as application/x-www-form-urlencoded text.",
     .example = "url_encode('tea & cake')"},
    {.name = "url_decode",
     .signature = "string -> string",
     .kernel = decode_url,
     .summary = "The inverse of url_encode.",
     .example = "url_decode('tea+%26+cake')"},
    {.name = "try_url_decode",
     .alias_of = "url_decode",
     .is_try = true,
     .summary = "As url_decode, but NULL for a malformed escape.",
     .example = "try_url_decode('100%')"},
    {.name = "parse_url",
     .signature = "string, string, string? -> string",
     .kernel = parse_url,
     .summary = "The PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF of a URL, or "
                "the value of one key of its QUERY.",
     .example = "parse_url('https://example.com/shop?item=tea&size=2', 'QUERY', 'item')"},
    {.name = "try_parse_url",
     .alias_of = "parse_url",
     .is_try = true,
     .summary = "As parse_url, but NULL for an invalid URL.",
     .example = "try_parse_url('no url', 'HOST')"},
    {},
};
