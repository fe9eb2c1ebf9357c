/* Java's names for sets of characters. */
#include "value/regex_syntax.h"

#include <unictype.h>

#define ALPHABETIC "\\p{Alphabetic}"
#define CASED "\\p{Lowercase}\\p{Uppercase}\\p{Lt}"
#define SEPARATORS "\\p{Zl}\\p{Zp}"
#define UNPRINTABLE SEPARATORS "\\p{Cc}\\p{Cs}\\p{Cn}"

typedef struct Property {
    const char *name;
    const char *members;
    const char *ascii_members; /* of a POSIX name, without the flag U or the prefix Is */
    bool has_case;             /* with the flag i it means letters of any case */
} Property;

static const Property unicode_properties[] = {
    {.name = "Lower", .members = "\\p{Lowercase}", .ascii_members = "a-z", .has_case = true},
    {.name = "Upper", .members = "\\p{Uppercase}", .ascii_members = "A-Z", .has_case = true},
    {.name = "Alpha", .members = ALPHABETIC, .ascii_members = "a-zA-Z"},
    {.name = "Digit", .members = "\\p{Nd}", .ascii_members = "0-9"},
    {.name = "Alnum", .members = ALPHABETIC "\\p{Nd}", .ascii_members = "a-zA-Z0-9"},
    {.name = "Punct", .members = "\\p{P}", .ascii_members = "!-/:-@\\[-`{-~"},
    {.name = "Graph", .members = "^\\p{Zs}" UNPRINTABLE, .ascii_members = "!-~"},
    {.name = "Print", .members = "^" UNPRINTABLE, .ascii_members = " -~"},
    {.name = "Blank", .members = "\\p{Zs}\\t", .ascii_members = " \\t"},
    {.name = "Cntrl", .members = "\\p{Cc}", .ascii_members = "\\x00-\\x1F\\x7F"},
    {.name = "XDigit", .members = "\\p{Nd}\\p{Hex_Digit}", .ascii_members = "0-9a-fA-F"},
    {.name = "Space", .members = "\\p{White_Space}", .ascii_members = "\\s"},
    {.name = "Word", .members = ALPHABETIC "\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"},
    {.name = "Alphabetic", .members = ALPHABETIC},
    {.name = "Assigned", .members = "\\P{Cn}"},
    {.name = "Control", .members = "\\p{Cc}"},
    {.name = "Emoji", .members = "\\p{Emoji}"},
    {.name = "Emoji_Component", .members = "\\p{Emoji_Component}"},
    {.name = "Emoji_Modifier", .members = "\\p{Emoji_Modifier}"},
    {.name = "Emoji_Modifier_Base", .members = "\\p{Emoji_Modifier_Base}"},
    {.name = "Emoji_Presentation", .members = "\\p{Emoji_Presentation}"},
    {.name = "Extended_Pictographic", .members = "\\p{Extended_Pictographic}"},
    {.name = "Hex_Digit", .members = "\\p{Nd}\\p{Hex_Digit}"},
    {.name = "Ideographic", .members = "\\p{Ideographic}"},
    {.name = "Join_Control", .members = "\\p{Join_Control}"},
    {.name = "Letter", .members = "\\p{L}"},
    {.name = "Lowercase", .members = "\\p{Lowercase}", .has_case = true},
    {.name = "Uppercase", .members = "\\p{Uppercase}", .has_case = true},
    {.name = "Titlecase", .members = "\\p{Lt}", .has_case = true},
    {.name = "Noncharacter_Code_Point", .members = "\\p{Noncharacter_Code_Point}"},
    {.name = "Punctuation", .members = "\\p{P}"},
    {.name = "White_Space", .members = "\\p{White_Space}"},
    {},
};

/* Unlike those above, these are spelled in just one way. */
static const Property java_properties[] = {
    {.name = "ASCII", .members = "\\x00-\\x7F"},
    {.name = "L1", .members = "\\x00-\\xFF"},
    {.name = "LC", .members = "\\p{L&}"},
    {.name = "LD", .members = "\\p{L}\\p{Nd}"},
    {.name = "all", .members = "\\p{Any}"},
    {.name = "javaLowerCase", .members = "\\p{Lowercase}", .has_case = true},
    {.name = "javaUpperCase", .members = "\\p{Uppercase}", .has_case = true},
    {.name = "javaTitleCase", .members = "\\p{Lt}", .has_case = true},
    {.name = "javaAlphabetic", .members = ALPHABETIC},
    {.name = "javaIdeographic", .members = "\\p{Ideographic}"},
    {.name = "javaDigit", .members = "\\p{Nd}"},
    {.name = "javaDefined", .members = "\\P{Cn}"},
    {.name = "javaLetter", .members = "\\p{L}"},
    {.name = "javaLetterOrDigit", .members = "\\p{L}\\p{Nd}"},
    {.name = "javaSpaceChar", .members = "\\p{Z}"},
    {.name = "javaISOControl", .members = "\\p{Cc}"},
    {.name = "javaWhitespace",
     .members = "\\s\\x1C-\\x1F\\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200A}\\x{205F}\\x{"
                "3000}" SEPARATORS},
    {},
};

static const char *skip_separators(const char *name) {
    return name + strspn(name, " _-");
}

/* Whatever their letter case and word separators. */
static bool names_match(const char *a, const char *b) {
    for (;; a++, b++) {
        a = skip_separators(a);
        b = skip_separators(b);
        if (!*a || !*b || (*a | 0x20) != (*b | 0x20))
            return !*a && !*b;
    }
}

static const char *get_members(const Property *property, unsigned flags) {
    return property->has_case && flags & REGEX_CASELESS ? CASED : property->members;
}

static const char *find_unicode(const char *name, unsigned flags) {
    for (const Property *property = unicode_properties; property->name; property++)
        if (names_match(property->name, name))
            return get_members(property, flags);
    return nullptr;
}

static const char *find_posix(const char *name, unsigned flags) {
    for (const Property *property = unicode_properties; property->ascii_members; property++) {
        if (flags & REGEX_UNICODE_CLASSES && names_match(property->name, name))
            return get_members(property, flags);
        if (strcmp(property->name, name) == 0)
            return property->has_case && flags & REGEX_CASELESS ? "a-zA-Z"
                                                                : property->ascii_members;
    }
    return nullptr;
}

static const char *find_category(Context *cx, const char *name, unsigned flags) {
    for (const Property *property = java_properties; property->name; property++)
        if (strcmp(property->name, name) == 0)
            return get_members(property, flags);
    size_t size = strlen(name);
    if (size == 0 || size > 2 || !strchr("CLMNPSZ", name[0]) || (size == 2 && name[1] < 'a'))
        return find_posix(name, flags);
    bool has_case = size == 2 && name[0] == 'L' && strchr("ult", name[1]);
    return has_case && flags & REGEX_CASELESS ? "\\p{L&}" : context_format(cx, "\\p{%s}", name);
}

static const char *find_block(Context *cx, const char *name) {
    const uc_block_t *blocks;
    size_t count;
    uc_all_blocks(&blocks, &count);
    if (names_match(name, "Greek"))
        name = "Greek and Coptic";
    for (size_t i = 0; i < count; i++)
        if (names_match(blocks[i].name, name))
            return context_format(cx, "\\x{%X}-\\x{%X}", blocks[i].start, blocks[i].end);
    return nullptr;
}

static const char *format_script(Context *cx, const char *name) {
    return context_format(cx, "\\p{sc=%s}", name);
}

static const char *find_by_key(Context *cx, const char *key, const char *name, unsigned flags) {
    if (names_match(key, "sc") || names_match(key, "script"))
        return format_script(cx, name);
    if (names_match(key, "blk") || names_match(key, "block"))
        return find_block(cx, name);
    if (names_match(key, "gc") || names_match(key, "general_category"))
        return find_category(cx, name, flags);
    return nullptr;
}

const char *regex_property(Context *cx, const char *name, unsigned flags) {
    const char *equals = strchr(name, '=');
    if (equals)
        return find_by_key(cx, context_string(cx, (Bytes){(const uint8_t *)name, equals - name}),
                           equals + 1, flags);
    if (strncmp(name, "In", 2) == 0)
        return find_block(cx, name + 2);
    if (strncmp(name, "Is", 2) != 0)
        return find_category(cx, name, flags);
    const char *members = find_unicode(name + 2, flags);
    if (!members)
        members = find_category(cx, name + 2, flags);
    return members ? members : format_script(cx, name + 2);
}
