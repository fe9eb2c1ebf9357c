/* Loads the module that links Arrow C++. dlopen finds it through the program's RUNPATH.
 *
 * Arrow 25's allocator crashes in a thread that reuses the ID of the thread that loaded it. A
 * thread ID is an address in the thread's stack, so the module is loaded on a stack that is never
 * reused.
 */
#include "arrow/loader.h"

#include "errors.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static void *library;
static char failure[512] = "no thread could be started";

static void *open_library(void *) {
    library = dlopen("wholestage-arrow.so", RTLD_LAZY);
    if (!library)
        snprintf(failure, sizeof failure, "%s", dlerror());
    return nullptr;
}

static void open_library_on_new_thread(void) {
    alignas(4096) static char stack[4 << 20];
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    if (pthread_create(&thread, &attributes, open_library, nullptr) == 0)
        pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

const void *arrow_load_symbol(const char *name, ws_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library_on_new_thread);
    const void *symbol = library ? dlsym(library, name) : nullptr;
    if (!symbol)
        fail(error, "DATA_SOURCE_NOT_FOUND",
             "Parquet and Arrow files need Arrow C++. Install it with its Parquet library (from "
             "conda-forge: micromamba install libparquet simdjson), then build wholestage again "
             "with -DARROW_PREFIX=DIRECTORY. The loader said: %s",
             library ? dlerror() : failure);
    return symbol;
}
