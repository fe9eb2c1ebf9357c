/* A host may call exit() while another thread compiles, and LLVM's static destructors would free
 * what that thread is using. The shared library is linked with --wrap=__cxa_atexit, so that they
 * register here and never run, and with -z nodelete, so that dlclose() cannot leak their memory. */

int discard_destructor(void (*destructor)(void *), void *object,
                       void *library) __asm__("__wrap___cxa_atexit");

int discard_destructor(void (*)(void *), void *, void *) {
    return 0;
}
