#include "watch.h"

#include "failure.h"
#include "progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum { TICK_NANOSECONDS = 25 * 1000 * 1000, NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000 };

/* Those that terminate a process by default, and that another process or a limit sends. */
static const int terminating_signals[] = {SIGINT,  SIGTERM,   SIGHUP,  SIGQUIT, SIGXCPU,
                                          SIGALRM, SIGVTALRM, SIGUSR1, SIGUSR2, SIGPWR};
enum { SIGNAL_COUNT = sizeof terminating_signals / sizeof *terminating_signals };

static atomic_int caught_signal;

static OutputControl control = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    pthread_t thread;
    bool is_running;
    SignalPolicy policy;
    struct sigaction previous_actions[SIGNAL_COUNT];
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopping = PTHREAD_COND_INITIALIZER};

OutputControl *watch_get_control(void) {
    return &control;
}

static void record_signal(int number) {
    caught_signal = number;
}

static bool must_terminate(void) {
    return caught_signal && !(caught_signal == SIGINT && watch.policy.cancels_on_interrupt);
}

/* Terminating by the signal, and not by exit(), makes a calling shell script stop too. */
static void terminate_by_signal(void) {
    progress_hide();
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
}

static struct timespec compute_next_tick(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_nsec += TICK_NANOSECONDS;
    time.tv_sec += time.tv_nsec / NANOSECONDS_PER_SECOND;
    time.tv_nsec %= NANOSECONDS_PER_SECOND;
    return time;
}

/* exit_out_of_memory may be called in the middle of a run. */
[[gnu::destructor]] static void discard_output_at_exit(void) {
    output_control_abandon(&control);
}

static void *run_watcher(void *unused) {
    pthread_mutex_lock(&watch.lock);
    while (watch.is_running) {
        if (caught_signal)
            output_control_cancel(&control);
        if (caught_signal && watch.policy.session)
            ws_session_cancel_load(watch.policy.session);
        if (must_terminate() && output_control_abandon(&control))
            terminate_by_signal();
        OutputProgress progress = output_control_get_progress(&control);
        progress_draw(progress.row_count, progress.fraction);
        struct timespec tick = compute_next_tick();
        pthread_cond_clockwait(&watch.stopping, &watch.lock, CLOCK_MONOTONIC, &tick);
    }
    pthread_mutex_unlock(&watch.lock);
    return unused;
}

void watch_start(SignalPolicy policy) {
    watch_stop();
    caught_signal = 0;
    watch.policy = policy;
    watch.is_running = true;
    output_control_reset(&control);
    progress_start();
    struct sigaction action = {.sa_handler = record_signal, .sa_flags = SA_RESTART};
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        sigaction(terminating_signals[i], nullptr, &watch.previous_actions[i]);
        bool is_ignored = watch.previous_actions[i].sa_handler == SIG_IGN; /* as under nohup */
        bool is_caught = policy.discards_output ||
                         (policy.cancels_on_interrupt && terminating_signals[i] == SIGINT);
        if (is_caught && !is_ignored)
            sigaction(terminating_signals[i], &action, nullptr);
    }
    if (pthread_create(&watch.thread, nullptr, run_watcher, nullptr) != 0)
        exit_out_of_memory();
}

void watch_stop(void) {
    if (!watch.is_running)
        return;
    pthread_mutex_lock(&watch.lock);
    watch.is_running = false;
    pthread_cond_signal(&watch.stopping);
    pthread_mutex_unlock(&watch.lock);
    pthread_join(watch.thread, nullptr);
    progress_hide();
    for (int i = 0; i < SIGNAL_COUNT; i++)
        sigaction(terminating_signals[i], &watch.previous_actions[i], nullptr);
    if (must_terminate())
        terminate_by_signal();
}
