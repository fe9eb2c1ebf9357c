/* Compiles a constant datetime pattern while a stage is emitted. */
#include "functions/datetime/pattern_lanes.h"

typedef struct PatternCompilation {
    Ir *ir;
    Bytes source;
    bool is_for_parsing;
    const TimePattern *pattern;
} PatternCompilation;

static void compile_pattern(void *state) {
    PatternCompilation *compilation = state;
    compilation->pattern = time_pattern_compile(compilation->ir->cx, WS_NO_POSITION,
                                                compilation->source, compilation->is_for_parsing,
                                                bytes_of(compilation->ir->settings->zone_name));
}

const TimePattern *pattern_from_text(Ir *ir, Bytes source, bool is_for_parsing) {
    PatternCompilation compilation = {ir, source, is_for_parsing, nullptr};
    if (context_try(ir->cx, compile_pattern, &compilation) == WS_OUT_OF_MEMORY)
        context_raise(ir->cx);
    return compilation.pattern;
}

const TimePattern *pattern_from_lanes(Ir *ir, Lanes source, bool is_for_parsing) {
    Value text;
    if (!lanes_as_constant(ir, source, &text) || text.is_null)
        return nullptr;
    return pattern_from_text(ir, text.bytes, is_for_parsing);
}
