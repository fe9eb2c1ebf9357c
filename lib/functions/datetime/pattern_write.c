/* Steps of fixed width are packed into words, which one shuffle turns into each lane's text. A step
 * whose width varies is a fragment of its own. */
#include "functions/datetime/pattern_lanes.h"

#include "ir/values/digits.h"
#include "value/decimal.h"
#include "value/zone_table.h"

enum {
    BLOCK_WORDS = 4,
    BLOCK_SIZE = 8 * BLOCK_WORDS,
    MAX_LANE_PATTERN_SIZE = 64,
    MICRO_DIGITS = 6
};

typedef struct Writer {
    Ir *ir;
    LIST(Lanes) fragments;
    LLVMValueRef words[BLOCK_WORDS + 1]; /* of the block that is being filled */
    int size;
    bool is_ascii;
} Writer;

static void end_block(Writer *writer) {
    if (writer->size == 0)
        return;
    Ir *ir = writer->ir;
    int count = (writer->size + 7) / 8, order[MAX_WIDTH * BLOCK_WORDS];
    for (int i = 0; i < count * ir->width; i++)
        order[i] = i % count * ir->width + i / count;
    LLVMValueRef text =
        ir_shuffle(ir, ir_concat(ir, writer->words, count), nullptr, order, count * ir->width);
    LLVMValueRef memory = ir_scratch(ir, ir_i64(ir, 8 * count * ir->width));
    ir_store(ir, text, memory);

    LLVMValueRef lanes = ir_lane_numbers(ir, ir->i64);
    LLVMValueRef addresses = IR(Add, ir_splat(ir, IR(PtrToInt, memory, ir->i64)),
                                IR(Mul, lanes, ir_like(ir, lanes, 8 * count)));
    Lanes fragment = lanes_bytes(ir, TYPE(STRING), int_from_lanes(ir, addresses),
                                 int_constant(ir, writer->size));
    fragment.is_padded = true;
    fragment.is_ascii = writer->is_ascii;
    LIST_ADD(ir->cx, &writer->fragments, fragment);
    *writer = (Writer){ir, writer->fragments, .is_ascii = true};
}

/* Appends the low `count` bytes of a number, which has no others; at most 7. */
static void write_bytes(Writer *writer, Int bytes, int count) {
    Ir *ir = writer->ir;
    if (writer->size + count > BLOCK_SIZE)
        end_block(writer);
    LLVMValueRef lanes = int_lanes(ir, bytes, ir->i64), *word = &writer->words[writer->size / 8];
    int shift = writer->size % 8 * 8;
    word[0] = shift ? IR(Or, word[0], IR(Shl, lanes, ir_like(ir, lanes, shift))) : lanes;
    if (shift + 8 * count > 64)
        word[1] = IR(LShr, lanes, ir_like(ir, lanes, 64 - shift));
    writer->size += count;
}

static void write_text(Writer *writer, Bytes text) {
    for (int64_t i = 0; i < text.size; i++) {
        write_bytes(writer, int_constant(writer->ir, text.data[i]), 1);
        writer->is_ascii &= text.data[i] < 0x80;
    }
}

static void write_fragment(Writer *writer, Lanes fragment) {
    end_block(writer);
    LIST_ADD(writer->ir->cx, &writer->fragments, fragment);
}

/* A byte from 0 to 9 for each digit, the first one lowest. */
static Int emit_digit_bytes(Ir *ir, Int number, int count) {
    if (count == 1)
        return number;
    int low_count = count == 6 ? 2 : count / 2;
    int64_t scale = (int64_t)powers_of_ten[low_count];
    Int high = emit_digit_bytes(ir, INT_BY(divide, number, scale), count - low_count);
    Int low = emit_digit_bytes(ir, INT_BY(remainder, number, scale), low_count);
    return int_add(ir, high, int_shift_left(ir, low, 8 * (count - low_count)));
}

static void write_digits(Writer *writer, Int number, int count) {
    Ir *ir = writer->ir;
    int64_t zeros = (int64_t)(UINT64_C(0x3030303030303030) >> (64 - 8 * count));
    write_bytes(writer, INT_BY(add, emit_digit_bytes(ir, number, count), zeros), count);
}

static void write_number(Writer *writer, const PatternStep *step, Int value) {
    int count = step->min_digits;
    if (count <= MICRO_DIGITS && value.max < powers_of_ten[count])
        write_digits(writer, value, count);
    else
        write_fragment(writer, digits_unsigned(writer->ir, value, count));
}

static void write_fraction(Writer *writer, int count, Int micros) {
    Ir *ir = writer->ir;
    int real_count = (int)min64(count, MICRO_DIGITS);
    write_digits(writer, INT_BY(divide, micros, (int64_t)powers_of_ten[MICRO_DIGITS - real_count]),
                 real_count);
    write_text(writer, bytes_slice(bytes_of("000"), 0, count - real_count));
}

Lanes emit_field_name(Ir *ir, const PatternStep *step, Int value) {
    int count = (int)min64(value.max, MAX_NAMED_VALUE) + 1;
    Value *names = NEW_ARRAY(ir->cx, Value, count);
    for (int i = 0; i < count; i++)
        names[i] = value_bytes(time_pattern_name(step, i));
    return lanes_lookup(ir, TYPE(STRING), names, count, value);
}

/* A field's short names all have one length. */
static void write_short_name(Writer *writer, const PatternStep *step, Int value) {
    int64_t words[MAX_NAMED_VALUE + 1] = {};
    for (int i = 0; i < COUNT_OF(words); i++) {
        Bytes name = time_pattern_name(step, i);
        memcpy(&words[i], name.data, (size_t)name.size);
    }
    write_bytes(writer, int_lookup(writer->ir, words, COUNT_OF(words), value),
                (int)time_pattern_name(step, 1).size);
}

static Bytes format_step(Ir *ir, const TimePattern *pattern, const PatternStep *step, int offset) {
    Buffer text = {.cx = ir->cx};
    time_pattern_print_step(&text, pattern, step, offset);
    return buffer_bytes(&text);
}

/* A zone has had only a few offsets, so their texts make a small table. */
static Lanes emit_offset_text(Ir *ir, const TimePattern *pattern, const PatternStep *step,
                              Int offset) {
    const int32_t *offsets = pattern->zone->offsets;
    LIST(Value) texts = {};
    Int index = int_constant(ir, 0);
    for (int i = 0; i <= pattern->zone->count; i++) {
        int first = 0;
        while (offsets[first] != offsets[i])
            first++;
        if (first < i)
            continue;
        index =
            int_select(ir, INT_IS(EQ, offset, offsets[i]), int_constant(ir, texts.count), index);
        LIST_ADD(ir->cx, &texts, value_bytes(format_step(ir, pattern, step, offsets[i])));
    }
    return lanes_lookup(ir, TYPE(STRING), texts.items, texts.count, index);
}

static bool is_constant_step(const PatternStep *step, Clock clock) {
    return step->kind == STEP_TEXT || step->kind == STEP_ZONE_ID || step->kind >= STEP_OPTIONAL ||
           (step->field == FIELD_OFFSET && int_is_constant(clock.offset));
}

static void write_step(Writer *writer, const TimePattern *pattern, const PatternStep *step,
                       Clock clock) {
    Ir *ir = writer->ir;
    if (is_constant_step(step, clock)) {
        write_text(writer, format_step(ir, pattern, step, (int)clock.offset.min));
        return;
    }
    Int value = clock_field(ir, clock, step->field);
    if (step->field == FIELD_YEAR)
        value = int_assume(ir, value, 0, 9999);
    if (step->field == FIELD_OFFSET)
        write_fragment(writer, emit_offset_text(ir, pattern, step, value));
    else if (step->kind == STEP_NAME && step->is_long)
        write_fragment(writer, emit_field_name(ir, step, value));
    else if (step->kind == STEP_NAME)
        write_short_name(writer, step, value);
    else if (step->kind == STEP_FRACTION)
        write_fraction(writer, step->max_digits, value);
    else
        write_number(writer, step,
                     step->kind == STEP_SHORT_YEAR ? INT_BY(remainder, value, 100) : value);
}

bool pattern_is_writable(const TimePattern *pattern) {
    for (int i = 0; i < pattern->steps.count; i++)
        if (pattern->steps.items[i].field == FIELD_MODIFIED_JULIAN_DAY) /* may be negative */
            return false;
    return pattern->source.size > 0 && pattern->source.size <= MAX_LANE_PATTERN_SIZE;
}

Lanes pattern_write(Ir *ir, const TimePattern *pattern, Clock clock) {
    Writer writer = {.ir = ir, .is_ascii = true};
    for (int i = 0; i < pattern->steps.count; i++)
        write_step(&writer, pattern, &pattern->steps.items[i], clock);
    end_block(&writer);
    if (writer.fragments.count == 1)
        return writer.fragments.items[0];
    return lanes_from_parts(ir, TYPE(STRING), writer.fragments.items, writer.fragments.count);
}

Lanes pattern_write_trimmed(Ir *ir, const TimePattern *pattern, Clock clock) {
    Lanes text = pattern_write(ir, pattern, clock);
    Int digits = emit_digit_bytes(ir, clock.micros, MICRO_DIGITS);
    Int kept = int_constant(ir, 0);
    for (int i = 0; i < MICRO_DIGITS; i++)
        kept =
            int_select(ir, INT_IS(SGE, digits, INT64_C(1) << 8 * i), int_constant(ir, i + 2), kept);
    text.size = int_add(ir, INT_BY(subtract, text.size, MICRO_DIGITS + 1), kept);
    return text;
}
