/* Preloaded, this presses Ctrl-C while a new file is on its way to the disk. */
#include <signal.h>
#include <unistd.h>

/* A shell starts a background job with Ctrl-C ignored. */
__attribute__((constructor)) static void heed_interrupts(void) {
    signal(SIGINT, SIG_DFL);
}

int fsync(int file) {
    raise(SIGINT);
    return fdatasync(file);
}
