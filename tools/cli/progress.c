#include "progress.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double DISPLAY_DELAY_SECONDS = 0.7;

static struct {
    pthread_mutex_t lock;
    bool is_enabled, is_visible;
    double started, fraction;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER};

double get_monotonic_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void progress_start(void) {
    bar.is_enabled = isatty(STDERR_FILENO);
    bar.fraction = 0;
    bar.started = get_monotonic_seconds();
}

static void print_count(double count) {
    const char *unit = " kMGTPE";
    for (; count >= 1000 && unit[1]; unit++)
        count /= 1000;
    fprintf(stderr, *unit == ' ' ? "%.0f" : "%.1f%c", count, *unit);
}

static void print_duration(double seconds) {
    if (seconds < 100)
        fprintf(stderr, "%.0f s", seconds);
    else if (seconds < 100 * 60)
        fprintf(stderr, "%.0f min", seconds / 60);
    else if (seconds < 100 * 3600)
        fprintf(stderr, "%.0f h", seconds / 3600);
    else
        fprintf(stderr, "%.0f days", seconds / 86400);
}

static void print_bar(double row_count, double fraction, double seconds) {
    fputc('\r', stderr);
    if (fraction >= 0) {
        fputc('[', stderr);
        for (int i = 0; i < BAR_WIDTH; i++)
            fputc(i < fraction * BAR_WIDTH ? '#' : '.', stderr);
        fprintf(stderr, "] %3.0f%%  ", fraction * 100);
    }
    print_count(row_count);
    fputs(" rows  ", stderr);
    print_count(row_count / seconds);
    fputs(" rows/s  ", stderr);
    if (fraction > 0) {
        print_duration((1 - fraction) / fraction * seconds);
        fputs(" left", stderr);
    }
    fputs("\x1b[K", stderr);
    fflush(stderr);
}

void progress_draw(int64_t row_count, double fraction) {
    pthread_mutex_lock(&bar.lock);
    double seconds = get_monotonic_seconds() - bar.started;
    if (bar.is_enabled && seconds >= DISPLAY_DELAY_SECONDS && row_count > 0) {
        bar.fraction = fmin(fmax(bar.fraction, fraction), 1);
        print_bar((double)row_count, fraction < 0 ? -1 : bar.fraction, seconds);
        bar.is_visible = true;
    }
    pthread_mutex_unlock(&bar.lock);
}

void progress_hide(void) {
    pthread_mutex_lock(&bar.lock);
    if (bar.is_visible) {
        fputs("\r\x1b[K", stderr);
        fflush(stderr);
    }
    bar.is_enabled = bar.is_visible = false;
    pthread_mutex_unlock(&bar.lock);
}
