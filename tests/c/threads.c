/* The first call, made in awkward places:
 *
 *   threads two     by two threads at once
 *   threads small   on a 16 KB stack, 1 KB of which is in use
 *   threads fork    by one thread, while another forks a child that uses OpenCL
 *   threads open:L  by one thread, while another opens the library L
 *
 * Each prints how many platforms it saw. */
#include "../../examples/vector_add.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_uint count_platforms(void) {
    volatile char in_use[1024] = {0};
    char name[64];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(0, NULL, &count));
    CHECK(clGetPlatformInfo(NULL, CL_PLATFORM_NAME, sizeof name, name, NULL));
    return count + in_use[1023];
}

static void *in_thread(void *count) {
    *(cl_uint *)count = count_platforms();
    return NULL;
}

int main(int argc, char **argv) {
    const char *job = argv[argc - 1];
    cl_uint count = 0;
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (!strcmp(job, "small"))
        CHECK(pthread_attr_setstacksize(&attributes, 16384));
    CHECK(pthread_create(&thread, &attributes, in_thread, &count));
    usleep(100 * 1000);
    if (!strcmp(job, "two")) {
        printf("%u\n", count_platforms());
    } else if (!strcmp(job, "fork")) {
        int status;
        if (!fork())
            return printf("%u\n", count_platforms()) < 0;
        wait(&status);
        check(status, "the child");
    } else if (!strncmp(job, "open:", 5)) {
        check(!dlopen(job + 5, RTLD_NOW), "dlopen");
    }
    pthread_join(thread, NULL);
    printf("%u\n", count);
    return 0;
}
