/* The LRU cache of machine code, keyed by bitcode and target, and a pool of backends.
 *
 * Threads compile concurrently, each with an LLVM context and a backend of its own. Only linking
 * and the cache are under the lock. */
#include "jit/jit.h"

#include "base/fork_guard.h"
#include "base/memory.h"
#include "jit/backend.h"
#include "jit/linker.h"

#include <inttypes.h>
#include <llvm-c/BitWriter.h>
#include <pthread.h>

enum { MAX_CACHED = 256, MAX_CACHED_BYTES = 32 << 20, MAX_IDLE_BACKENDS = 16 };

/* A program's machine code, in one block with its key. */
typedef struct Code {
    Jit *jit;
    int references; /* the cache's and the queries' */
    LLVMOrcResourceTrackerRef tracker;
    const Target *target;
    Bytes bitcode;
    Pass *passes[];
} Code;

struct Jit {
    ws_allocator allocator;
    pthread_mutex_t lock;
    Linker linker;
    uint64_t next_id;
    Backend idle[MAX_IDLE_BACKENDS];
    int idle_count;
    Code *cached[MAX_CACHED]; /* the most recently used first */
    int cached_count;
    int64_t cached_bytes;
};

typedef struct Job {
    Jit *jit;
    Context scratch;
    Program *program;
    LIST(PassInfo *) passes; /* that are not interpreted */
    Backend backend;
    Code *code;
} Job;

Jit *jit_create(const ws_allocator *allocator) {
    Jit *jit = memory_zeroed(allocator, sizeof *jit);
    if (jit) {
        jit->allocator = *allocator;
        pthread_mutex_init(&jit->lock, nullptr);
    }
    return jit;
}

/* The cache. These need the lock. */

static void drop_reference(Code *code) {
    if (--code->references > 0)
        return;
    linker_remove(&code->jit->linker, code->tracker);
    memory_release(&code->jit->allocator, code);
}

static void evict_down_to(Jit *jit, int count, int64_t bytes) {
    while (jit->cached_count > count || jit->cached_bytes > bytes) {
        Code *oldest = jit->cached[--jit->cached_count];
        jit->cached_bytes -= oldest->bitcode.size;
        drop_reference(oldest);
    }
}

static Code *use_entry(Jit *jit, int index) {
    Code *code = jit->cached[index];
    memmove((void *)(jit->cached + 1), (void *)jit->cached, (size_t)index * sizeof *jit->cached);
    code->references++;
    return jit->cached[0] = code;
}

static Code *find_cached(Jit *jit, const Backend *backend, Bytes bitcode) {
    for (int i = 0; i < jit->cached_count; i++) {
        const Code *code = jit->cached[i];
        if (code->target == backend->target && bytes_equal(code->bitcode, bitcode))
            return use_entry(jit, i);
    }
    return nullptr;
}

static void add_cached(Jit *jit, Code *code) {
    evict_down_to(jit, MAX_CACHED - 1, MAX_CACHED_BYTES);
    jit->cached[jit->cached_count] = code;
    jit->cached_bytes += code->bitcode.size;
    use_entry(jit, jit->cached_count++);
}

void jit_clear_cache(Jit *jit) {
    fork_guard_lock(&jit->lock);
    evict_down_to(jit, 0, 0);
    fork_guard_unlock(&jit->lock);
}

void jit_free(Jit *jit) {
    jit_clear_cache(jit);
    fork_guard_enter();
    linker_destroy(&jit->linker);
    fork_guard_leave();
    for (int i = 0; i < jit->idle_count; i++)
        LLVMDisposeTargetMachine(jit->idle[i].machine);
    pthread_mutex_destroy(&jit->lock);
    memory_release(&jit->allocator, jit);
}

/* Backends */

static void return_backend(void *state) {
    Job *job = state;
    Jit *jit = job->jit;
    fork_guard_lock(&jit->lock);
    if (jit->idle_count < MAX_IDLE_BACKENDS)
        jit->idle[jit->idle_count++] = job->backend;
    else
        LLVMDisposeTargetMachine(job->backend.machine);
    fork_guard_unlock(&jit->lock);
}

static void borrow_backend(Job *job) {
    Jit *jit = job->jit;
    Backend *backend = &job->backend;
    fork_guard_lock(&jit->lock);
    for (int i = 0; i < jit->idle_count && !backend->machine; i++) {
        if (jit->idle[i].target == backend->target) {
            *backend = jit->idle[i];
            jit->idle[i] = jit->idle[--jit->idle_count];
        }
    }
    fork_guard_unlock(&jit->lock);
    if (!backend->machine)
        *backend = backend_create(&job->scratch, backend->target);
    context_defer(&job->scratch, return_backend, job);
}

/* Compiling */

/* All code shares one name space in ORC. */
static const char **name_passes(Context *cx, const Job *job, uint64_t id) {
    const Program *program = job->program;
    const char **names = NEW_ARRAY(cx, const char *, job->passes.count);
    for (int i = 0; i < job->passes.count; i++) {
        const char *name = job->passes.items[i]->name;
        names[i] = context_format(cx, "stage%" PRIu64 ".%s", id, name);
        LLVMSetValueName2(LLVMGetNamedFunction(program->module, name), names[i], strlen(names[i]));
    }
    return names;
}

static Code *link_object(Job *job, Bytes object, const char *const *names, Bytes bitcode) {
    Jit *jit = job->jit;
    int count = job->passes.count;
    Code *code =
        memory_resize(&jit->allocator, nullptr,
                      sizeof *code + (size_t)count * sizeof *code->passes + (size_t)bitcode.size);
    if (!code)
        context_out_of_memory(&job->scratch);
    *code = (Code){.jit = jit, .references = 1, .target = job->backend.target};
    code->bitcode = (Bytes){
        memcpy((void *)(code->passes + count), bitcode.data, (size_t)bitcode.size), bitcode.size};

    fork_guard_lock(&jit->lock);
    ws_status status = linker_add(&jit->linker, object, job->program, names, count, code->passes,
                                  &code->tracker, &job->scratch.error);
    if (status == WS_OK)
        add_cached(jit, code);
    fork_guard_unlock(&jit->lock);
    if (status != WS_OK) {
        memory_release(&jit->allocator, code);
        context_raise(&job->scratch);
    }
    return code;
}

static void compile(void *state) {
    Job *job = state;
    Context *cx = &job->scratch;
    Program *program = job->program;
    Bytes bitcode = llvm_bytes(cx, LLVMWriteBitcodeToMemoryBuffer(program->module));
    fork_guard_lock(&job->jit->lock);
    job->code = find_cached(job->jit, &job->backend, bitcode);
    uint64_t id = job->jit->next_id++;
    fork_guard_unlock(&job->jit->lock);
    if (job->code)
        return;

    borrow_backend(job);
    const char **names = name_passes(cx, job, id);
    backend_optimize(cx, &job->backend, program);
    Bytes object = backend_emit(cx, &job->backend, program->module, LLVMObjectFile);
    job->code = link_object(job, object, names, bitcode);
    if (program->settings->perf_map)
        linker_write_perf_map(object, names, job->code->passes, job->passes.count);
}

static void release_code(void *state) {
    Code *code = state;
    Jit *jit = code->jit;
    fork_guard_lock(&jit->lock);
    drop_reference(code);
    fork_guard_unlock(&jit->lock);
}

void jit_compile(Jit *jit, Context *cx, Program *program, const Target *target) {
    Job job = {.jit = jit, .program = program, .backend = {.target = target}};
    for (int i = 0; i < program->passes.count; i++)
        if (!program->passes.items[i].is_interpreted)
            LIST_ADD(cx, &job.passes, &program->passes.items[i]);
    context_init(&job.scratch, &cx->allocator);
    fork_guard_enter(); /* LLVM's code generator takes global locks */
    ws_status status = context_try(&job.scratch, compile, &job);
    context_destroy(&job.scratch);
    fork_guard_leave();
    if (status != WS_OK)
        context_check(cx, error_copy(&cx->error, &job.scratch.error));
    context_defer(cx, release_code, job.code);
    for (int i = 0; i < job.passes.count; i++)
        job.passes.items[i]->code = job.code->passes[i];
}
