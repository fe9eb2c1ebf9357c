/* Compiling with LLVM: IR to optimised IR, and on to assembly or an object file. */
#pragma once

#include "ir/builder/program.h"
#include "jit/target.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

/* A target machine. It serves one thread at a time, and takes a millisecond to make. */
typedef struct Backend {
    const Target *target;
    LLVMTargetMachineRef machine;
} Backend;

Backend backend_create(Context *cx, const Target *target);

void backend_optimize(Context *cx, const Backend *backend, const Program *program);

/* The bytes last as long as `cx`. */
Bytes backend_emit(Context *cx, const Backend *backend, LLVMModuleRef module,
                   LLVMCodeGenFileType kind);

typedef enum Listing { LISTING_IR, LISTING_ASSEMBLY } Listing;

/* The optimised module as text. */
Bytes backend_list(Context *cx, const Program *program, const Target *target, Listing listing);

/* These consume what LLVM reported, and fail if it is not NULL. */
void llvm_check(Context *cx, LLVMErrorRef error);
ws_status llvm_status(LLVMErrorRef failure, ws_error *error);

/* Hands the buffer to `cx`. */
Bytes llvm_bytes(Context *cx, LLVMMemoryBufferRef buffer);
