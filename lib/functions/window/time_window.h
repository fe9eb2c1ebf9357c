/* The overloads of window() and window_time(). */
#pragma once

#include "plan/function.h"

extern const Function time_window_functions[];
