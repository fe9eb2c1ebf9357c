/* Numbers to and from decimal text, in lanes. */
#pragma once

#include "ir/values/lanes.h"

/* The digits of a number taken as unsigned, with zeros in front up to `min_digits` (1 to 20). */
Lanes digits_unsigned(Ir *ir, Int number, int min_digits);

/* As CAST(number AS string). */
Lanes digits_signed(Ir *ir, Int number);

/* The number in padded text of up to 16 bytes that is just digits, after a minus sign or not. The
 * lanes that hold anything else are put in `*is_unread`. */
Int digits_read(Ir *ir, Lanes text, Mask *is_unread);
