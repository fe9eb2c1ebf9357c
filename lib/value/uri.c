/* A recursive-descent parser for the grammar of java.net.URI. */
#include "value/uri.h"

#include "value/scan.h"
#include "value/utf8.h"

#include <arpa/inet.h>
#include <unictype.h>

/* Each class of characters includes those before it. */
typedef enum CharacterClass {
    CLASS_USER_INFO,
    CLASS_REGISTRY,
    CLASS_PATH,
    CLASS_ANY
} CharacterClass;

static inline bool is_alphanumeric(int c) {
    return is_letter(c) || is_digit(c);
}

static inline bool is_in_class(int c, CharacterClass class) {
    switch (c) {
    case '_':
    case '-':
    case '!':
    case '.':
    case '~':
    case '\'':
    case '(':
    case ')':
    case '*':
    case ';':
    case ':':
    case '&':
    case '=':
    case '+':
    case '$':
    case ',':
        return true;
    case '@':
        return class >= CLASS_REGISTRY;
    case '/':
        return class >= CLASS_PATH;
    case '?':
    case '[':
    case ']':
        return class == CLASS_ANY;
    default:
        return is_alphanumeric(c);
    }
}

static bool is_visible(uint32_t c) {
    enum { LAST_CONTROL = 0x9F };
    return c > LAST_CONTROL && !uc_is_general_category_withtable(c, UC_CATEGORY_MASK_Z);
}

/* Reads characters of the class, escapes and visible non-ASCII characters. */
static Bytes read_class(Scan *scan, CharacterClass class) {
    Bytes text = scan_rest(scan);
    int64_t size = 0;
    for (int64_t next = 0; size < text.size; size = next) {
        uint32_t c = utf8_decode(text, &next);
        if (c == '%' && next + 1 < text.size && digit_value(text.data[next]) < 16 &&
            digit_value(text.data[next + 1]) < 16)
            next += 2;
        else if (c < 0x80 ? !is_in_class((int)c, class) : !is_visible(c))
            break;
    }
    scan->at += size;
    return bytes_slice(text, 0, size);
}

/* Hosts. Each function returns whether it read one. */

static bool read_ipv4(Scan *scan) {
    int64_t byte;
    for (int i = 0; i < 4; i++)
        if ((i && !scan_byte(scan, '.')) || !scan_digits(scan, 1, 18, &byte) || byte > UINT8_MAX)
            return false;
    return scan_is_done(scan) || *scan->at == ':';
}

/* After the opening bracket. */
static bool read_ipv6(Scan *scan) {
    char address[INET6_ADDRSTRLEN] = {};
    for (int i = 0; i + 1 < INET6_ADDRSTRLEN && scan_peek(scan) > 0 && !is_one_of(*scan->at, "%]");
         i++)
        address[i] = (char)*scan->at++;
    if (scan_byte(scan, '%')) {
        if (scan_peek(scan) == ']')
            return false;
        while (is_alphanumeric(scan_peek(scan)) || is_one_of(scan_peek(scan), "_."))
            scan->at++;
    }
    return scan_byte(scan, ']') && inet_pton(AF_INET6, address, &(struct in6_addr){}) == 1;
}

static bool read_host_name(Scan *scan) {
    const uint8_t *start = scan->at, *label = nullptr;
    while (is_alphanumeric(scan_peek(scan))) {
        label = scan->at;
        while (is_alphanumeric(scan_peek(scan)) || scan_peek(scan) == '-')
            scan->at++;
        if (scan->at[-1] == '-')
            return false;
        if (!scan_byte(scan, '.'))
            break;
    }
    return label && (label == start || is_letter(*label));
}

static bool read_host(Scan *scan) {
    if (scan_byte(scan, '['))
        return read_ipv6(scan);
    Scan start = *scan;
    if (read_ipv4(scan))
        return true;
    *scan = start;
    return read_host_name(scan);
}

/* server: (user_info "@")? host (":" digit*)? */
static bool parse_server(Uri *uri) {
    Scan scan = scan_of(uri->authority);
    Bytes user_info = read_class(&scan, CLASS_USER_INFO);
    if (!scan_byte(&scan, '@')) {
        scan = scan_of(uri->authority);
        user_info = (Bytes){};
    }
    const uint8_t *host = scan.at;
    if (!read_host(&scan))
        return false;
    int64_t host_size = scan.at - host, port = 0;
    if (scan_byte(&scan, ':'))
        scan_digits(&scan, 0, 18, &port);
    if (!scan_is_done(&scan) || port > INT32_MAX)
        return false;
    uri->user_info = user_info;
    uri->host = (Bytes){host, host_size};
    return true;
}

/* After the two slashes. */
static bool read_authority(Scan *scan, Uri *uri) {
    Scan authority = *scan;
    while (!scan_is_done(scan) && *scan->at != '/' && *scan->at != '?' && *scan->at != '#')
        scan->at++;
    authority.end = scan->at;
    if (scan_is_done(&authority))
        return !scan_is_done(scan);
    uri->authority = scan_rest(&authority);
    return parse_server(uri) || read_class(&authority, CLASS_REGISTRY).size == uri->authority.size;
}

/* Returns false if there is one and it is invalid. */
static bool read_scheme(Scan *scan, Uri *uri) {
    bool is_valid = is_letter(scan_peek(scan));
    const uint8_t *end = scan->at;
    for (; end < scan->end && (is_alphanumeric(*end) || !is_one_of(*end, ":/?#")); end++)
        is_valid &= is_alphanumeric(*end) || is_one_of(*end, "+-.");
    if (end == scan->end || *end != ':')
        return true;
    uri->scheme = (Bytes){scan->at, end - scan->at};
    scan->at = end + 1;
    return is_valid;
}

bool uri_parse(Bytes text, Uri *uri) {
    *uri = (Uri){};
    Scan scan = scan_of(text);
    if (!read_scheme(&scan, uri))
        return false;
    if (uri->scheme.data && scan_peek(&scan) != '/') {
        if (read_class(&scan, CLASS_ANY).size == 0)
            return false;
    } else {
        if (scan_word(&scan, "//") && !read_authority(&scan, uri))
            return false;
        uri->path = read_class(&scan, CLASS_PATH);
        if (scan_byte(&scan, '?'))
            uri->query = read_class(&scan, CLASS_ANY);
    }
    if (scan_byte(&scan, '#'))
        uri->fragment = read_class(&scan, CLASS_ANY);
    return scan_is_done(&scan);
}
