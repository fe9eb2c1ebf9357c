/* Runs LLVM's verifier, a short pass pipeline and the code generator, and converts their errors. */
#include "jit/backend.h"

#include "base/fork_guard.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>

/* The emitter has vectorised, folded and hoisted already. What is left is to merge repeats and to
 * drop what no one used; default<O2> would take several times as long for the same code. */
static const char vector_passes[] = "function(mem2reg,early-cse<memssa>,adce)";

/* Vectors of one lane become scalars. */
static const char scalar_passes[] = "function(mem2reg,scalarizer<load-store>,early-cse,adce)";

ws_status llvm_status(LLVMErrorRef failure, ws_error *error) {
    if (!failure)
        return WS_OK;
    char *message = LLVMGetErrorMessage(failure);
    error_set(error, WS_INTERNAL_ERROR, "INTERNAL_ERROR", "LLVM: %s", message);
    LLVMDisposeErrorMessage(message);
    return WS_INTERNAL_ERROR;
}

void llvm_check(Context *cx, LLVMErrorRef error) {
    context_check(cx, llvm_status(error, &cx->error));
}

static void check_message(Context *cx, bool has_failed, char *message) {
    LLVMErrorRef error = has_failed ? LLVMCreateStringError(message) : nullptr;
    LLVMDisposeMessage(message);
    llvm_check(cx, error);
}

static void register_targets(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

Backend backend_create(Context *cx, const Target *target) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_targets);
    LLVMTargetRef llvm_target;
    char *message = nullptr;
    bool has_failed = LLVMGetTargetFromTriple(target->triple, &llvm_target, &message);
    check_message(cx, has_failed, message);

    /* The host's name alone would promise features that a virtual machine may have turned off. */
    char *cpu = target->cpu ? LLVMCreateMessage(target->cpu) : LLVMGetHostCPUName();
    char *features = target->cpu ? LLVMCreateMessage("") : LLVMGetHostCPUFeatures();
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(llvm_target, target->triple, cpu, features, LLVMCodeGenLevelDefault,
                                LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
    return (Backend){target, machine};
}

void backend_optimize(Context *cx, const Backend *backend, const Program *program) {
    LLVMModuleRef module = program->module;
    LLVMSetTarget(module, backend->target->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(backend->machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);

    /* On malformed IR the code generator would end the process. */
    char *message = nullptr;
    bool is_malformed = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    check_message(cx, is_malformed, message);

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error =
        LLVMRunPasses(module, program->passes.items[0].width == 1 ? scalar_passes : vector_passes,
                      backend->machine, options);
    LLVMDisposePassBuilderOptions(options);
    llvm_check(cx, error);
}

static void dispose_buffer(void *buffer) {
    LLVMDisposeMemoryBuffer(buffer);
}

Bytes llvm_bytes(Context *cx, LLVMMemoryBufferRef buffer) {
    context_defer(cx, dispose_buffer, buffer);
    return (Bytes){(const uint8_t *)LLVMGetBufferStart(buffer), (int64_t)LLVMGetBufferSize(buffer)};
}

Bytes backend_emit(Context *cx, const Backend *backend, LLVMModuleRef module,
                   LLVMCodeGenFileType kind) {
    char *message = nullptr;
    LLVMMemoryBufferRef buffer = nullptr;
    bool has_failed =
        LLVMTargetMachineEmitToMemoryBuffer(backend->machine, module, kind, &message, &buffer);
    check_message(cx, has_failed, message);
    return llvm_bytes(cx, buffer);
}

static void dispose_machine(void *machine) {
    LLVMDisposeTargetMachine(machine);
}

static void dispose_message(void *message) {
    LLVMDisposeMessage(message);
}

static Bytes list_program(Context *cx, const Program *program, const Target *target,
                          Listing listing) {
    Backend backend = backend_create(cx, target);
    context_defer(cx, dispose_machine, backend.machine);
    backend_optimize(cx, &backend, program);
    if (listing == LISTING_ASSEMBLY)
        return backend_emit(cx, &backend, program->module, LLVMAssemblyFile);
    char *text = LLVMPrintModuleToString(program->module);
    context_defer(cx, dispose_message, text);
    return bytes_of(text);
}

typedef struct ListingJob {
    Context *cx;
    const Program *program;
    const Target *target;
    Listing listing;
    Bytes text;
} ListingJob;

static void run_listing_job(void *state) {
    ListingJob *job = state;
    job->text = list_program(job->cx, job->program, job->target, job->listing);
}

Bytes backend_list(Context *cx, const Program *program, const Target *target, Listing listing) {
    ListingJob job = {.cx = cx, .program = program, .target = target, .listing = listing};
    fork_guard_enter();
    ws_status status = context_try(cx, run_listing_job, &job);
    fork_guard_leave();
    context_check(cx, status);
    return job.text;
}
