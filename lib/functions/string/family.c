/* This family's tables of overloads, in the order of overload resolution. */
#include "functions/registry.h"

extern const Function case_functions[], character_functions[], concat_functions[],
    encode_functions[], format_number_functions[], format_string_functions[], hex_functions[],
    like_functions[], pad_functions[], regexp_functions[], find_functions[], slice_functions[],
    validate_functions[], url_functions[], environment_functions[];

static const Function *const tables[] = {
    case_functions,          character_functions,     concat_functions,      encode_functions,
    format_number_functions, format_string_functions, hex_functions,         like_functions,
    pad_functions,           regexp_functions,        find_functions,        slice_functions,
    validate_functions,      url_functions,           environment_functions, nullptr};

const Family string_family = {"Strings", tables};
