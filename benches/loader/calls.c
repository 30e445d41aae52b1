/* Times calls with 4, 9 and 14 arguments, and prints the nanoseconds that each takes.
 *
 *     calls THREADS [DRIVER...]
 *
 * It first swaps through the drivers, if any. The object is the first platform, or with ON_CONTEXT
 * set a context: a do-nothing driver takes any. With -DREAL it makes real objects, and calls that
 * return without waiting for work. */
#include "../../examples/vector_add.h"
#include "clock.h"

#include <CL/cl_icd.h>
#include <pthread.h>

#pragma weak stubOpenclReset
#pragma weak clCreateContextFromType

enum { CALLS = 20000, BATCHES = 40, MAX_THREADS = 2 };

static pthread_barrier_t together;

typedef struct {
    cl_kernel kernel;
    cl_command_queue queue;
    cl_mem buffer;
    double median[3];
} job;

#define LOOP(name, call)                                                                           \
    __attribute__((noinline, aligned(64))) static void name(job it) {                              \
        for (int i = 0; i < CALLS; i++)                                                            \
            call;                                                                                  \
    }

/* The nearest thing to linking an ICD directly. */
#ifdef BY_TABLE
#define CALL(name) (*(cl_icd_dispatch **)it.queue)->name
#else
#define CALL(name) name
#endif

static const size_t sizes[3] = {1, 1, 1};

LOOP(with_4, CALL(clSetKernelArg)(it.kernel, 0, sizeof it.buffer, &it.buffer))
/* A real driver refuses these two at once, for their wait lists. */
LOOP(with_9, CALL(clEnqueueNDRangeKernel)(it.queue, it.kernel, 0, 0, sizes, 0, 1, NULL, NULL))
LOOP(with_14, CALL(clEnqueueReadBufferRect)(it.queue, it.buffer, 0, sizes, sizes, sizes, 0, 0, 0, 0,
                                            NULL, 1, NULL, NULL))

static void *measure(void *argument) {
    void (*loops[])(job) = {with_4, with_9, with_14};
    job *it = argument;
    for (int loop = 0; loop < 3; loop++) {
        double times[BATCHES];
        pthread_barrier_wait(&together);
        for (int batch = 0; batch < BATCHES; batch++) {
            double start = now();
            loops[loop](*it);
            double time = (now() - start) / CALLS;
            int at = batch;
            for (; at > 0 && times[at - 1] > time; at--)
                times[at] = times[at - 1];
            times[at] = time;
        }
        it->median[loop] = times[BATCHES / 2];
    }
    return NULL;
}

static job prepare(void) {
#ifdef REAL
    adder it = adder_open();
    cl_mem buffer = clCreateBuffer(it.context, CL_MEM_READ_WRITE, 4, NULL, NULL);
    return (job){it.kernel, it.queue, buffer, {0}};
#else
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    void *object = platform;
    if (getenv("ON_CONTEXT"))
        object = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    CHECK(clSetKernelArg(object, 0, 0, NULL));
    return (job){object, object, NULL, {0}};
#endif
}

int main(int argc, char **argv) {
    int threads = atoi(argv[1]);
    pthread_t ids[MAX_THREADS];
    job jobs[MAX_THREADS];
    for (int i = 2; i < argc; i++) {
        setenv("LIBOPENCL_SO_PATH", argv[i], 1);
        stubOpenclReset();
        prepare();
    }
    pthread_barrier_init(&together, NULL, threads);
    for (int i = 0; i < threads; i++)
        jobs[i] = prepare();
    for (int i = 0; i < threads; i++)
        pthread_create(&ids[i], NULL, measure, &jobs[i]);
    for (int i = 0; i < threads; i++)
        pthread_join(ids[i], NULL);
    printf("%f %f %f\n", jobs[0].median[0], jobs[0].median[1], jobs[0].median[2]);
    return 0;
}
