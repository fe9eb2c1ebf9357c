/* SQL text to tokens. The lexer has no state, so lookahead is another call on the remaining text.
 */
#pragma once

#include "value/ascii.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,        /* a keyword or a name */
    TOKEN_QUOTED_NAME, /* in backticks */
    TOKEN_NUMBER,      /* with its suffix, without a sign */
    TOKEN_STRING,      /* with its quotes, and the R of a raw one */
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, /* a string, name or comment without its terminator */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    Bytes text;
} Token;

/* The first token of the text, after space and comments. */
Token token_first(Bytes text);

static inline const uint8_t *token_end(Token token) {
    return token.text.data + token.text.size;
}

/* Keywords match whatever the case of their ASCII letters. */
bool text_is(Bytes text, const char *word);

/* Names match whatever the case of any letter, as in Java's equalsIgnoreCase. */
bool names_match(const char *a, const char *b);

/* Advances `*name` past a character, and returns a code that is the same in either letter case. */
uint32_t name_take_folded_letter(const char **name);

/* Whether the token is this keyword or symbol. */
static inline bool token_is(Token token, const char *text) {
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL) && text_is(token.text, text);
}

/* The same for any of a list that ends in NULL. */
bool token_is_any(Token token, const char *const *texts);

static inline bool token_is_name(Token token) {
    return token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME;
}
