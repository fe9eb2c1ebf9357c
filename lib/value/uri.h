/* URIs as java.net.URI reads them: RFC 2396, with IPv6 hosts and unescaped non-ASCII characters. */
#pragma once

#include "base/common.h"

/* Slices of the text, not decoded. A part that is absent has no `data`. An authority that is not
 * [user_info@]host[:port] has neither of those parts, and an opaque URI such as mailto:x has only a
 * scheme and a fragment. */
typedef struct Uri {
    Bytes scheme, authority, user_info, host, path, query, fragment;
} Uri;

/* The text must be valid UTF-8. Returns false if it is no URI. */
bool uri_parse(Bytes text, Uri *uri);
