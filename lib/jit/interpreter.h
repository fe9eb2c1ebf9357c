/* The unoptimized tier: translates a program's LLVM IR to bytecode, which a vector interpreter
 * runs. Translation is one linear pass, without LLVM's optimizer or code generator. */
#pragma once

#include "ir/builder/program.h"

/* Makes the interpreted passes of `program` callable through frame_call_pass for as long as `cx`
 * lasts, and deletes them from the module. Their registers are added to program->temporaries_size,
 * so create frames later. */
void interpreter_load(Context *cx, Program *program);
