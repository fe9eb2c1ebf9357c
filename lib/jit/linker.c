/* Defines a program's C functions as absolute symbols in one LLJIT, and links its object there. */
#include "jit/linker.h"

#include "jit/backend.h"

#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/Object.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* From the compiler's run-time library, for the i128 operations that have no instruction. */
#define COMPILER_ROUTINE(name) extern void name(void) __asm__("__" #name)
COMPILER_ROUTINE(divti3);
COMPILER_ROUTINE(modti3);
COMPILER_ROUTINE(udivti3);
COMPILER_ROUTINE(umodti3);

#define LIBRARY(name) {#name, (AnyFunction *)(name)}
#define LIBRARY_MATH(name) LIBRARY(name), LIBRARY(name##f)
#define COMPILER(name) {"__" #name, name}

/* What the code generator may call implicitly. A host that loads this library with
 * RTLD_LOCAL exposes none of it to a search of the process. */
static const Symbol implicit_symbols[] = {
    LIBRARY(memcpy),     LIBRARY(memmove),   LIBRARY(memset),         LIBRARY(memcmp),
    LIBRARY_MATH(fmod),  LIBRARY_MATH(fma),  LIBRARY_MATH(floor),     LIBRARY_MATH(ceil),
    LIBRARY_MATH(trunc), LIBRARY_MATH(rint), LIBRARY_MATH(round),     LIBRARY_MATH(nearbyint),
    LIBRARY_MATH(fmin),  LIBRARY_MATH(fmax), LIBRARY_MATH(roundeven), COMPILER(divti3),
    COMPILER(modti3),    COMPILER(udivti3),  COMPILER(umodti3),
};

static void keep_report(void *state, LLVMErrorRef failure) {
    llvm_status(failure, &((Linker *)state)->reported);
}

static ws_status define_symbol(Linker *linker, Symbol symbol, ws_error *error) {
    LLVMOrcExecutorAddress known = 0;
    LLVMConsumeError(LLVMOrcLLJITLookup(linker->jit, &known, symbol.name));
    if (known && known != (uintptr_t)symbol.address)
        return error_set(error, WS_INTERNAL_ERROR, "INTERNAL_ERROR", "Two functions are named %s.",
                         symbol.name);
    if (known)
        return WS_OK;
    LLVMJITSymbolFlags flags = {
        LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0};
    LLVMOrcCSymbolMapPair pair = {LLVMOrcLLJITMangleAndIntern(linker->jit, symbol.name),
                                  {(uintptr_t)symbol.address, flags}};
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&pair, 1);
    return llvm_status(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(linker->jit), unit),
                       error);
}

static ws_status start_jit(Linker *linker, ws_error *error) {
    RETURN_IF_FAILED(llvm_status(LLVMOrcCreateLLJIT(&linker->jit, nullptr), error));
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(linker->jit),
                                            keep_report, linker);
    for (int i = 0; i < COUNT_OF(implicit_symbols); i++)
        RETURN_IF_FAILED(define_symbol(linker, implicit_symbols[i], error));
    return WS_OK;
}

static LLVMMemoryBufferRef copy_to_buffer(Bytes object) {
    return LLVMCreateMemoryBufferWithMemoryRangeCopy((const char *)object.data, (size_t)object.size,
                                                     "stage");
}

static ws_status find_passes(Linker *linker, const char *const *names, int count, Pass **passes,
                             ws_error *error) {
    for (int i = 0; i < count; i++) {
        LLVMOrcExecutorAddress address;
        linker->reported.status = WS_OK;
        if (llvm_status(LLVMOrcLLJITLookup(linker->jit, &address, names[i]), error) != WS_OK)
            return linker->reported.status ? error_copy(error, &linker->reported)
                                           : WS_INTERNAL_ERROR;
        memcpy((void *)&passes[i], &address, sizeof address);
    }
    return WS_OK;
}

ws_status linker_add(Linker *linker, Bytes object, const Program *program, const char *const *names,
                     int pass_count, Pass **passes, LLVMOrcResourceTrackerRef *tracker,
                     ws_error *error) {
    if (!linker->jit)
        RETURN_IF_FAILED(start_jit(linker, error));
    for (int i = 0; i < program->symbols.count; i++)
        RETURN_IF_FAILED(define_symbol(linker, program->symbols.items[i], error));
    *tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker->jit));
    ws_status status = llvm_status(
        LLVMOrcLLJITAddObjectFileWithRT(linker->jit, *tracker, copy_to_buffer(object)), error);
    if (status == WS_OK)
        status = find_passes(linker, names, pass_count, passes, error);
    if (status != WS_OK)
        linker_remove(linker, *tracker);
    return status;
}

void linker_remove(Linker *linker, LLVMOrcResourceTrackerRef tracker) {
    LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
    /* Or the names of removed functions would stay interned for ever. */
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(linker->jit)));
}

void linker_destroy(Linker *linker) {
    if (linker->jit)
        LLVMConsumeError(LLVMOrcDisposeLLJIT(linker->jit));
}

void linker_write_perf_map(Bytes object, const char *const *names, Pass *const *passes, int count) {
    char path[sizeof "/tmp/perf-.map" + 20];
    (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int map = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (map < 0)
        return;
    LLVMMemoryBufferRef buffer = copy_to_buffer(object);
    char *message = nullptr;
    LLVMBinaryRef binary = LLVMCreateBinary(buffer, nullptr, &message);
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(binary);
    for (; !LLVMObjectFileIsSymbolIteratorAtEnd(binary, symbol); LLVMMoveToNextSymbol(symbol))
        for (int i = 0; i < count; i++)
            if (strcmp(LLVMGetSymbolName(symbol), names[i]) == 0)
                dprintf(map, "%" PRIxPTR " %" PRIx64 " %s\n", (uintptr_t)passes[i],
                        LLVMGetSymbolSize(symbol), names[i]);
    LLVMDisposeSymbolIterator(symbol);
    LLVMDisposeBinary(binary);
    LLVMDisposeMemoryBuffer(buffer);
    close(map);
}
