/* Flattens a JSON text into tokens with simdjson's On-Demand API. That leaves numbers as text, so
 * the caller can convert only those that a query reads, and decimals exactly. */
#include "module.h"

#include <simdjson.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;
using std::string_view;

struct JsonParser {
    bool allows_non_numeric_numbers;
    ondemand::parser parser{};
    std::vector<JsonToken> tokens{};
};

namespace {

constexpr int MAX_DEPTH = 1000;

ws_bytes to_bytes(string_view text) {
    return {reinterpret_cast<const uint8_t *>(text.data()), static_cast<int64_t>(text.size())};
}

string_view trim_end(string_view text) {
    while (!text.empty() && (text.back() == ' ' || text.back() == '\t' || text.back() == '\n' ||
                             text.back() == '\r'))
        text.remove_suffix(1);
    return text;
}

/* The byte after `text` must not be one that can continue a number. */
bool classify_number(string_view text, JsonKind &kind) {
    const char *next = text.data() + (text.front() == '-');
    auto skip_digits = [&next] {
        const char *start = next;
        while (*next >= '0' && *next <= '9')
            next++;
        return next > start;
    };
    if (*next == '0')
        next++;
    else if (!skip_digits())
        return false;
    kind = next == text.end() ? JSON_INTEGER : JSON_REAL;
    if (*next == '.' && !(++next, skip_digits()))
        return false;
    if (*next == 'e' || *next == 'E') {
        next += next[1] == '+' || next[1] == '-' ? 2 : 1;
        if (!skip_digits())
            return false;
    }
    return next == text.end();
}

bool is_non_numeric_number(string_view text) {
    static constexpr string_view words[] = {"NaN",       "Infinity", "+Infinity",
                                            "-Infinity", "+INF",     "-INF"};
    return std::ranges::find(words, text) != std::end(words);
}

struct Flattener {
    JsonParser &state;
    ondemand::document &document;
    string_view source;
    bool has_escapes;
    const char *position;

    error_code add_scalar(ondemand::value &value, string_view key, string_view text) {
        JsonKind kind = JSON_STRING;
        if (text.front() == '"') {
            text = text.substr(1, text.size() - 2);
            if (has_escapes && text.contains('\\'))
                SIMDJSON_TRY(value.get_string(true).get(text))
            else
                SIMDJSON_TRY(value.get_raw_json_string().error())
        } else if (!classify_number(text, kind)) {
            if (text == "null")
                kind = JSON_NULL;
            else if (text == "true" || text == "false")
                kind = JSON_BOOLEAN;
            else if (state.allows_non_numeric_numbers && is_non_numeric_number(text))
                kind = JSON_NON_NUMERIC;
            else
                return simdjson::TAPE_ERROR;
        }
        state.tokens.push_back({to_bytes(key), to_bytes(text), kind, 1});
        return simdjson::SUCCESS;
    }

    error_code add_members(ondemand::value &value, int depth) {
        ondemand::object object;
        SIMDJSON_TRY(value.get_object().get(object));
        for (auto member : object) {
            SIMDJSON_TRY(member.error());
            ondemand::field field = std::move(member).value_unsafe();
            string_view key = field.escaped_key();
            if (has_escapes && key.contains('\\'))
                SIMDJSON_TRY(field.unescaped_key(true).get(key));
            SIMDJSON_TRY(add_value(field.value(), key, depth));
        }
        return simdjson::SUCCESS;
    }

    error_code add_elements(ondemand::value &value, int depth) {
        ondemand::array array;
        SIMDJSON_TRY(value.get_array().get(array));
        for (auto element : array) {
            SIMDJSON_TRY(element.error());
            SIMDJSON_TRY(add_value(element.value_unsafe(), {}, depth));
        }
        return simdjson::SUCCESS;
    }

    error_code add_container(ondemand::value &value, string_view key, int depth) {
        if (depth == MAX_DEPTH)
            return simdjson::DEPTH_ERROR;
        const char *start = position;
        size_t index = state.tokens.size();
        state.tokens.push_back({to_bytes(key), {}, *start == '{' ? JSON_OBJECT : JSON_ARRAY, 0});
        SIMDJSON_TRY(*start == '{' ? add_members(value, depth + 1)
                                   : add_elements(value, depth + 1));
        const char *end = source.end();
        if (!document.at_end())
            SIMDJSON_TRY(document.current_location().get(end));
        state.tokens[index].text = to_bytes(trim_end({start, end}));
        state.tokens[index].subtree_size = static_cast<int32_t>(state.tokens.size() - index);
        return simdjson::SUCCESS;
    }

    [[gnu::always_inline]] error_code add_value(ondemand::value &value, string_view key,
                                                int depth) {
        string_view text = value.raw_json_token();
        if (text.data() >= source.end() || text.empty())
            return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
        position = text.data();
        return *position == '{' || *position == '[' ? add_container(value, key, depth)
                                                    : add_scalar(value, key, trim_end(text));
    }
};

error_code flatten(JsonParser &state, string_view source, int64_t &offset) {
    ondemand::document document;
    ondemand::value root;
    SIMDJSON_TRY(
        state.parser
            .iterate(source.data(), source.size(), source.size() + simdjson::SIMDJSON_PADDING)
            .get(document));
    SIMDJSON_TRY(document.get_value().get(root));
    Flattener flattener{state, document, source, source.contains('\\'), source.data()};
    state.tokens.clear();
    error_code code = flattener.add_value(root, {}, 0);
    offset = flattener.position - source.data();
    return code || document.at_end() ? code : simdjson::TRAILING_CONTENT;
}

const char *describe_problem(error_code code) {
    switch (code) {
    case simdjson::UTF8_ERROR:
        return "is not valid UTF-8 (the option encoding names another encoding)";
    case simdjson::SCALAR_DOCUMENT_AS_VALUE:
        return "is not a JSON object";
    case simdjson::TRAILING_CONTENT:
        return "has text after its JSON value";
    case simdjson::DEPTH_ERROR:
        return "is nested more than 1000 levels deep";
    default:
        return "is not valid JSON";
    }
}

JsonDocument parse(JsonParser *parser, ws_bytes text) {
    JsonDocument result{};
    error_code code;
    try {
        code = flatten(*parser,
                       {reinterpret_cast<const char *>(text.data), static_cast<size_t>(text.size)},
                       result.problem_offset);
    } catch (const std::bad_alloc &) {
        code = simdjson::MEMALLOC;
    }
    result.is_out_of_memory = code == simdjson::MEMALLOC;
    result.root = code ? nullptr : parser->tokens.data();
    result.problem = code ? describe_problem(code) : nullptr;
    return result;
}

JsonParser *create_parser(bool allows_non_numeric_numbers) {
    return new (std::nothrow) JsonParser{allows_non_numeric_numbers};
}

void free_parser(JsonParser *parser) {
    delete parser;
}

} // namespace

WS_API const JsonModule wholestage_json_module = {create_parser, free_parser, parse};
