/* Between the public ws_value and the library's own Value. */
#pragma once

#include "base/type.h"
#include "base/value.h"
#include "wholestage/value.h"

WS_CHECKED ws_status check_kind(const ws_type *type, ws_kind kind, ws_error *error);
WS_CHECKED ws_status check_index(int64_t index, int64_t count, ws_error *error);

/* Views trusted bytes. */
ws_view view_from_bytes(const ws_type *type, Bytes bytes);

/* Fails on a number that is too large for the type. */
void value_check_range(Context *cx, const ws_type *type, Value value);

/* Fails unless the type can hold the value. A view of a vector is laid out in `cx`. */
Value value_accept(Context *cx, const ws_type *type, ws_value value);
