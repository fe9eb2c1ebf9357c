/* Text with every digit at a known offset is checked and read eight bytes at a time. */
#include "functions/datetime/pattern_lanes.h"

enum { MIN_SIZE = 8, MAX_SIZE = 32 };

typedef struct Layout {
    int size;
    uint8_t text[MAX_SIZE]; /* with a zero for each digit */
    bool is_digit[MAX_SIZE];
    const PatternStep *steps[FIELD_COUNT];
    int starts[FIELD_COUNT], widths[FIELD_COUNT];
} Layout;

/* How many digits the step is usually given, or 0 if only a kernel reads it. */
static int get_usual_width(const PatternStep *step) {
    TimeField field = step->field;
    if (step->kind == STEP_FRACTION)
        return step->max_digits <= 6 ? step->max_digits : 0;
    if (step->kind != STEP_NUMBER && step->kind != STEP_SHORT_YEAR)
        return 0;
    bool is_plain = field == FIELD_YEAR || field == FIELD_MONTH || field == FIELD_DAY ||
                    field == FIELD_HOUR || field == FIELD_MINUTE || field == FIELD_SECOND;
    return is_plain && (step->min_digits == 2 || step->min_digits == 4) ? step->min_digits : 0;
}

static bool append_step(Layout *layout, const PatternStep *step) {
    bool is_text = step->kind == STEP_TEXT;
    int width = is_text ? (int)step->text.size : get_usual_width(step);
    if (width > MAX_SIZE - layout->size || (!is_text && (!width || layout->steps[step->field])))
        return false;
    if (!is_text) {
        layout->steps[step->field] = step;
        layout->starts[step->field] = layout->size;
        layout->widths[step->field] = width;
    }
    for (int i = 0; i < width; i++, layout->size++) {
        layout->text[layout->size] = is_text ? step->text.data[i] : '0';
        layout->is_digit[layout->size] = !is_text;
    }
    return true;
}

/* Java lets a long year take every digit that is not reserved for the numbers after it. */
static bool has_fixed_width_year(const Layout *layout) {
    const PatternStep *year = layout->steps[FIELD_YEAR];
    if (!year || year->kind == STEP_SHORT_YEAR)
        return true;
    int end = layout->starts[FIELD_YEAR] + year->min_digits + year->reserved_digits;
    return end == layout->size || layout->text[end] < '0' || layout->text[end] > '9';
}

static bool compute_layout(const TimePattern *pattern, Layout *layout) {
    *layout = (Layout){};
    for (int i = 0; i < pattern->steps.count; i++)
        if (!append_step(layout, &pattern->steps.items[i]))
            return false;
    return layout->size >= MIN_SIZE && has_fixed_width_year(layout);
}

/* The last word overlaps the one before, so that nothing is read past the text. */
static int get_word_start(const Layout *layout, int position) {
    return (int)min64(position & -8, layout->size - 8);
}

/* A word whose bytes are 0 to 9 for digits and 0 for the rest, if the text fits. */
static Int read_word(Ir *ir, const Layout *layout, int start, Int address, Mask has_size,
                     Mask *is_unread) {
    uint64_t expected = 0, to_overflow = 0, must_be_clear = 0;
    for (int i = start + 7; i >= start; i--) {
        expected = expected << 8 | layout->text[i];
        to_overflow = to_overflow << 8 | (layout->is_digit[i] ? 6 : 0);
        must_be_clear = must_be_clear << 8 | (layout->is_digit[i] ? 0xF0 : 0xFF);
    }
    LLVMValueRef addresses = int_lanes(ir, INT_BY(add, address, start), ir->i64);
    Int word = INT_BY(xor, int_from_lanes(ir, ir_gather(ir, ir->i64, addresses, has_size)),
                      (int64_t)expected);
    Int excess = int_or(ir, word, INT_BY(add, word, (int64_t)to_overflow));
    *is_unread =
        mask_or(ir, *is_unread, INT_IS(NE, INT_BY(and, excess, (int64_t)must_be_clear), 0));
    return word;
}

static Int read_field(Ir *ir, const Layout *layout, const Int *words, TimeField field, int absent) {
    Int number = int_constant(ir, layout->steps[field] ? 0 : absent);
    for (int i = 0; i < layout->widths[field]; i++) {
        int position = layout->starts[field] + i,
            in_word = position - get_word_start(layout, position);
        Int half = int_wrap(ir, int_shift_right(ir, words[position / 8], in_word / 4 * 32), 32);
        Int digit = INT_BY(and, int_shift_right(ir, half, in_word % 4 * 8), 0xF);
        number = int_add(ir, INT_BY(multiply, number, 10), digit);
    }
    if (layout->steps[field] && layout->steps[field]->kind == STEP_SHORT_YEAR)
        return INT_BY(add, number, 2000);
    return number;
}

static Clock read_clock(Ir *ir, const Layout *layout, Lanes text, Mask *is_unread) {
    Int words[MAX_SIZE / 8];
    *is_unread = INT_IS(NE, text.size, layout->size);
    Mask has_size = mask_and_not(ir, ir_active(ir), *is_unread);
    for (int i = 0; 8 * i < layout->size; i++)
        words[i] =
            read_word(ir, layout, get_word_start(layout, 8 * i), text.address, has_size, is_unread);

    CivilLanes date = {read_field(ir, layout, words, FIELD_YEAR, 1970),
                       read_field(ir, layout, words, FIELD_MONTH, 1),
                       read_field(ir, layout, words, FIELD_DAY, 1)};
    Clock clock = clock_at_midnight(ir, civil_lanes_checked_days(ir, date, is_unread));
    static const TimeField time_fields[] = {FIELD_HOUR, FIELD_MINUTE, FIELD_SECOND};
    for (int i = 0; i < COUNT_OF(time_fields); i++) {
        Int number = read_field(ir, layout, words, time_fields[i], 0);
        *is_unread = mask_or(ir, *is_unread, INT_IS(SGE, number, i ? 60 : 24));
        clock.second = int_add(ir, INT_BY(multiply, clock.second, 60), number);
    }
    clock.micros = read_field(ir, layout, words, FIELD_MICROS, 0);
    for (int digits = layout->widths[FIELD_MICROS]; digits < 6; digits++)
        clock.micros = INT_BY(multiply, clock.micros, 10);
    return clock;
}

Lanes pattern_read(Ir *ir, const Expr *call, const TimePattern *pattern, Kernel *kernel,
                   const Lanes *args) {
    Layout layout;
    if (!pattern || args[0].constant || !compute_layout(pattern, &layout))
        return ir_call_kernel(ir, call, kernel, args);
    Mask is_unread;
    Clock clock = read_clock(ir, &layout, args[0], &is_unread);
    Int value = clock.days;
    if (call->type->kind != WS_DATE) {
        MaskScope *read = ir_restrict_mask(ir, mask_not(ir, is_unread));
        value = clock_instant(ir, zone_lanes_for(ir, call->type), clock, &is_unread);
        ir_close(ir, read);
    }
    return ir_patch_with_kernel(ir, call, lanes_integer(ir, call->type, value), is_unread, kernel,
                                args);
}
