/* Padding in lanes. */
#pragma once

#include "functions/string/text.h"

enum { MAX_INTEGER_DIGITS = 20 };

typedef enum PadSide { PAD_LEFT, PAD_RIGHT } PadSide;

/* Fills the text out to at least `width` bytes, which must have a small bound. The text and the
 * result may be unmaterialized. The filler is not empty. */
Lanes text_widen(Ir *ir, Lanes text, Int width, Bytes filler, PadSide side);
