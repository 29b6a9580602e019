/* Preloaded, this adds the seconds in the file STEPPED_CLOCK to the wall clock. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static volatile const int64_t *offset;
static int (*true_time)(clockid_t, struct timespec *);

__attribute__((constructor)) static void set_up(void) {
    if (true_time) return;
    int file = open(getenv("STEPPED_CLOCK"), O_RDONLY);
    offset = mmap(NULL, sizeof *offset, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    true_time = dlsym(RTLD_NEXT, "clock_gettime");
}

/* gRPC hands its deadlines straight to the kernel, whose clock has not moved. */
static int64_t offset_for(void *caller) {
    Dl_info from;
    if (!*offset || !dladdr(caller, &from)) return 0;
    return strstr(from.dli_fname, "cygrpc") || strstr(from.dli_fname, "libstdc++") ? 0 : *offset;
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    set_up();
    int failed = true_time(clock, now);
    if (!failed && clock == CLOCK_REALTIME) now->tv_sec += offset_for(__builtin_return_address(0));
    return failed;
}

int gettimeofday(struct timeval *now, void *zone) {
    struct timespec exact;
    set_up();
    true_time(CLOCK_REALTIME, &exact);
    now->tv_sec = exact.tv_sec + offset_for(__builtin_return_address(0));
    now->tv_usec = exact.tv_nsec / 1000;
    return 0;
}
