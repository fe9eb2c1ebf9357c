/* Parses and validates a format string; see formatter.h. */
#include "functions/string/formatter.h"

#include "value/ascii.h"
#include "value/utf8.h"

enum { SIGN_FLAGS = FLAG_PLUS | FLAG_SPACE | FLAG_PARENTHESES, NO_NUMBER = -1 };

typedef struct Conversion {
    const char *letters;
    unsigned flags; /* those that it takes, besides - and < */
    bool takes_precision;
} Conversion;

static const Conversion conversions[] = {
    {.letters = "bBhHsS", .takes_precision = true},
    {.letters = "cCtT%n"},
    {.letters = "d", .flags = SIGN_FLAGS | FLAG_ZEROS | FLAG_GROUPS},
    {.letters = "oxX", .flags = SIGN_FLAGS | FLAG_ZEROS | FLAG_ALTERNATE},
    {.letters = "eE", .flags = SIGN_FLAGS | FLAG_ZEROS | FLAG_ALTERNATE, .takes_precision = true},
    {.letters = "f",
     .flags = SIGN_FLAGS | FLAG_ZEROS | FLAG_ALTERNATE | FLAG_GROUPS,
     .takes_precision = true},
    {.letters = "gG", .flags = SIGN_FLAGS | FLAG_ZEROS | FLAG_GROUPS, .takes_precision = true},
    {.letters = "aA",
     .flags = FLAG_PLUS | FLAG_SPACE | FLAG_ZEROS | FLAG_ALTERNATE,
     .takes_precision = true},
};

static uint8_t get_byte(Bytes text, int64_t offset) {
    return offset < text.size ? text.data[offset] : 0;
}

/* Saturates just past the largest int. */
static int64_t read_number(Bytes text, int64_t *offset) {
    int64_t number = NO_NUMBER;
    for (; is_digit(get_byte(text, *offset)); ++*offset)
        number = min64(10 * max64(number, 0) + text.data[*offset] - '0', (int64_t)INT32_MAX + 1);
    return number;
}

static bool has_both(unsigned flags, unsigned pair) {
    return (flags & pair) == pair;
}

static const char *check_specifier(const Specifier *specifier, uint8_t letter) {
    const Conversion *conversion = conversions, *end = conversions + COUNT_OF(conversions);
    while (conversion < end && (!letter || !strchr(conversion->letters, letter)))
        conversion++;
    unsigned flags = specifier->flags, allowed = FLAG_LEFT;
    if (conversion == end)
        return "has no conversion that Java knows; write %% for a per cent sign";
    if (letter != '%' && letter != 'n')
        allowed |= conversion->flags | FLAG_PREVIOUS;
    if (flags & ~allowed || has_both(flags, FLAG_PLUS | FLAG_SPACE) ||
        has_both(flags, FLAG_LEFT | FLAG_ZEROS))
        return "has flags that do not go with its conversion or each other";
    if (specifier->width == 0 && flags & (FLAG_LEFT | FLAG_ZEROS))
        return "needs a width for its flag";
    if (specifier->precision != NO_PRECISION && !conversion->takes_precision)
        return "takes no precision";
    if (max64(specifier->width, specifier->precision) > INT32_MAX ||
        (letter == 'n' && specifier->width))
        return "cannot have this width or precision";
    return nullptr;
}

/* Reads what follows a %, and returns what is wrong with it. */
static const char *read_specifier(Bytes text, int64_t *offset, Specifier *specifier) {
    static const char signs[] = "-#+ 0,(<";
    int64_t after_index = *offset, index = read_number(text, &after_index);
    if (index != NO_NUMBER && get_byte(text, after_index) == '$') {
        *offset = after_index + 1;
        if (index == 0)
            return "names argument 0, but the first is 1";
        specifier->argument = index - 1;
    }
    for (const char *sign; get_byte(text, *offset) && (sign = strchr(signs, text.data[*offset]));) {
        ++*offset;
        if (specifier->flags & 1U << (sign - signs))
            return "has one flag twice";
        specifier->flags |= 1U << (sign - signs);
    }
    specifier->width = max64(read_number(text, offset), 0);
    if (get_byte(text, *offset) == '.') {
        ++*offset;
        specifier->precision = read_number(text, offset);
        if (specifier->precision == NO_NUMBER)
            return "has no digits after its point";
    }
    uint8_t letter = get_byte(text, *offset);
    *offset = *offset < text.size ? utf8_next(text, *offset) : *offset;
    specifier->is_upper = is_capital(letter);
    specifier->conversion = (char)lower_case(letter);
    return check_specifier(specifier, letter);
}

FormatString format_string_parse(Context *cx, Bytes text) {
    FormatString format = {};
    text = utf8_repair(cx, text);
    int64_t next_argument = 0, previous_argument = INT64_MAX;
    for (int64_t offset = 0; offset < text.size && !format.problem;) {
        Specifier specifier = {.precision = NO_PRECISION, .argument = NO_ARGUMENT};
        int64_t start = offset++;
        if (text.data[start] == '%')
            format.problem = read_specifier(text, &offset, &specifier);
        while (text.data[start] != '%' && offset < text.size && text.data[offset] != '%')
            offset++;
        specifier.text = bytes_slice(text, start, offset);
        if (!format.problem && (specifier.conversion == '%' || specifier.conversion == 'n')) {
            specifier.text = bytes_of(specifier.conversion == '%' ? "%" : "\n");
            specifier.argument = NO_ARGUMENT;
        } else if (specifier.conversion) {
            if (specifier.flags & FLAG_PREVIOUS)
                specifier.argument = previous_argument;
            else if (specifier.argument == NO_ARGUMENT)
                specifier.argument = next_argument++;
            previous_argument = specifier.argument;
        }
        LIST_ADD(cx, &format.specifiers, specifier);
    }
    return format;
}
