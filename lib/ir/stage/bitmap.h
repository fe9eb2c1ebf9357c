/* Bitmaps of column vectors, which start at any bit and may have no padding. C copies the range of
 * one that a pass covers to or from the frame, so that the loop only loads or stores whole bytes.
 */
#pragma once

#include "ir/builder/builder.h"

typedef enum BitmapKind { BITMAP_VALIDITY, BITMAP_BOOLEANS } BitmapKind;

/* The bits of this iteration's source rows, from a ws_vector that is known before the loop. A
 * missing bitmap reads as all set. */
Mask bitmap_read(Ir *ir, LLVMValueRef vector, BitmapKind kind);

/* Appends the bits of the `stored` source rows to such a vector, by the end of the pass. All of a
 * pass's bitmaps take the same rows. It needs a width of 8 or more. */
void bitmap_write(Ir *ir, LLVMValueRef vector, BitmapKind kind, Mask bits, Mask stored);

/* After the loop, which stored `count` rows from `position` on (both i64s). */
void bitmap_flush(Ir *ir, LLVMValueRef position, LLVMValueRef count);
