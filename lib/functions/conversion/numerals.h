/* Booleans and numbers to text, in lanes. */
#pragma once

#include "plan/function.h"

/* As CAST(number AS string). The overload's kernel prints the lanes that need an exponent, are not
 * finite, or have more than 18 digits on a side of the point. */
Emitter emit_numeral;
