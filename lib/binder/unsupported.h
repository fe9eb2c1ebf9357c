/* The built-in functions of Spark that are not implemented. */
#pragma once

/* Case-insensitive. */
bool is_unsupported_function(const char *name);
