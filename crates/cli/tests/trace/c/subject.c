/* The program that is traced. Each argument names a scene, and they are played in turn on the first
 * device. All that a scene makes is released, unless its comment says otherwise. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void stubOpenclReset(void);

#define OK(call) ok(call, __LINE__)
enum { COUNT = 1024, BYTES = COUNT * sizeof(int) };

static const char *SOURCE =
    "kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }\n"
    "kernel void spin(global int *data, int turns) {\n"
    "    for (int i = 0; i < turns; i++) data[get_global_id(0)] = data[get_global_id(0)] * 3 % 1001;\n"
    "}\n"
    "kernel void stray(global int *data, int far) { data[(long)far << 30] = 1; }\n";
static const char *BROKEN = "kernel void broken(void) { undeclared_thing = 1; }";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel add, spin;
static cl_mem buffer;
static int data[COUNT];
static atomic_int callbacks;

static void ok(cl_int error, int line) {
    if (error) {
        fprintf(stderr, "line %d: error %d\n", line, error);
        _exit(1);
    }
}

static cl_kernel kernel_with(const char *name, int value) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(kernel, 1, sizeof value, &value));
    return kernel;
}

static cl_int launch(cl_command_queue on, cl_kernel kernel, size_t local, cl_event *event) {
    size_t global = COUNT;
    return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, &local, 0, NULL, event);
}

static void start(void) {
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, "-DUNUSED=1", NULL, NULL));
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    add = kernel_with("add", 2);
    spin = kernel_with("spin", 5);
}

/* It is also a destructor, for the scene `exits`. */
__attribute__((destructor)) static void stop(void) {
    if (!context)
        return;
    OK(clReleaseKernel(add) | clReleaseKernel(spin) | clReleaseMemObject(buffer));
    OK(clReleaseProgram(program) | clReleaseCommandQueue(queue) | clReleaseContext(context));
    context = NULL;
}

static void await_callbacks(int count) {
    while (callbacks < count)
        usleep(1000);
    callbacks = 0;
}

/* One write, three launches of `add`, two of `spin`, and one read. */
static void work(void) {
    memset(data, 0, BYTES);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, data, 0, NULL, NULL));
    for (int i = 0; i < 5; i++)
        OK(launch(queue, i < 3 ? add : spin, 8, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, data, 0, NULL, NULL));
    printf("result %d\n", data[COUNT - 1]);
}

/* Keeps two buffers, a sub-buffer, an image, three kernels and an event. */
static void leak(void) {
    cl_event event;
    cl_kernel kernels[8];
    cl_buffer_region part = {0, 128};
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    size_t origin[3] = {0}, region[3] = {4, 4, 1};
    cl_mem twice = clCreateBuffer(context, 0, 1000, NULL, NULL);
    OK(clRetainMemObject(twice) | clReleaseMemObject(twice));
    clCreateSubBuffer(clCreateBuffer(context, 0, 2000, NULL, NULL), 0, CL_BUFFER_CREATE_TYPE_REGION, &part, NULL);
    cl_mem image = clCreateImage2D(context, 0, &format, 8, 8, 0, NULL, NULL);
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, data, 0, NULL, &event));
    OK(clCreateKernelsInProgram(program, 8, kernels, NULL));
}

/* Moves memory in every other way, on a driver that has shared virtual memory. Keeps 400 bytes
 * of that. */
static void moves(void) {
    size_t origin[3] = {0}, region[3] = {8, 3, 2};
    cl_mem copy = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 100, data, NULL);
    OK(clEnqueueCopyBuffer(queue, copy, buffer, 0, 0, 60, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, buffer, data, 4, 0, 80, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, data, 0, NULL, NULL));
    void *mapped = clEnqueueMapBuffer(queue, copy, CL_TRUE, CL_MAP_READ, 0, 40, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(queue, copy, mapped, 0, NULL, NULL) | clReleaseMemObject(copy));
    void *shared[3];
    for (int i = 0; i < 3; i++)
        shared[i] = clSVMAlloc(context, CL_MEM_READ_WRITE, 100 << i, 0);
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared[0], shared[1], 20, 0, NULL, NULL));
    clSVMFree(context, shared[0]);
    OK(clEnqueueSVMFree(queue, 1, shared + 1, NULL, NULL, 0, NULL, NULL) | clFinish(queue));
    printf("%p\n", clSVMAlloc(context, CL_MEM_READ_WRITE, 0, 0));
}

/* Makes, launches and releases `add` and `spin` in turn, so that they get each other's handles. */
static void remakes(void) {
    for (int i = 0; i < 20; i++) {
        cl_kernel kernel = kernel_with(i % 4 ? "add" : "spin", 1);
        OK(launch(queue, kernel, 8, NULL) | clFinish(queue) | clReleaseKernel(kernel));
    }
}

/* Compiles a program that calls a function, and fails to link it. */
static void links(void) {
    const char *source = "int absent(void); kernel void k(global int *data) { *data = absent(); }";
    cl_program part = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_program whole = clLinkProgram(context, 0, NULL, NULL, 1, &part, NULL, NULL, NULL);
    OK(clReleaseProgram(part) | (whole ? clReleaseProgram(whole) : 0));
}

static void mistakes(void) {
    cl_int error;
    for (int i = 0; i < 3; i++)
        printf("%d\n", launch(queue, add, 7, NULL));
    printf("%d\n", clSetKernelArg(add, 9, sizeof(int), data));
    printf("%d\n", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, BYTES, data, 0, NULL, NULL));
    cl_program broken = clCreateProgramWithSource(context, 1, &BROKEN, NULL, &error);
    printf("%d %d\n", error, clBuildProgram(broken, 0, NULL, "-DWHY", NULL, NULL));
    OK(clReleaseProgram(broken));
}

static void odd_name(void) {
    clCreateKernel(program, "a\"b\\c\033[31m\n\xff\xe2\x80\xae", NULL);
}

static void CL_CALLBACK count_destruction(cl_mem memory, void *counter) {
    (void)memory;
    ++*(atomic_int *)counter;
}

/* The least of some readings, since a driver's threads let go of a command a little after its end. */
#define PRINT_COUNT(query, object, name)                                                           \
    do {                                                                                           \
        cl_uint count, least = -1;                                                                 \
        for (int i = 0; i < 50; i++, usleep(2000)) {                                               \
            OK(query(object, name, sizeof count, &count, NULL));                                   \
            least = count < least ? count : least;                                                 \
        }                                                                                          \
        printf(#name " %u\n", least);                                                              \
    } while (0)

static void print_queue(cl_command_queue which) {
    cl_event event;
    cl_ulong flags, list[8] = {0}, time;
    size_t size = 0;
    OK(clGetCommandQueueInfo(which, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    cl_int error = clGetCommandQueueInfo(which, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("flags %d, list %d %zu %d %d", (int)flags, error, size, (int)list[0], (int)list[1]);
    OK(launch(which, add, 8, &event) | clWaitForEvents(1, &event));
    printf(", times %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    OK(clReleaseEvent(event));
}

/* Prints all that tracing could change. */
static void looks(void) {
    const cl_queue_properties lists[][3] = {{0}, {CL_QUEUE_PROPERTIES, 0}, {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE}};
    print_queue(queue);
    for (int i = -1; i < 3; i++) {
        cl_int error;
        cl_command_queue other = clCreateCommandQueueWithProperties(context, device, i < 0 ? NULL : lists[i], &error);
        printf("made %d\n", error);
        if (other) {
            print_queue(other);
            OK(clReleaseCommandQueue(other));
        }
    }

    cl_event event;
    cl_mem brief = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    OK(clSetMemObjectDestructorCallback(brief, count_destruction, &callbacks));
    OK(clEnqueueCopyBuffer(queue, buffer, brief, 0, 0, BYTES, 0, NULL, NULL));
    OK(launch(queue, add, 8, &event) | launch(queue, add, 8, NULL) | clFinish(queue));
    PRINT_COUNT(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT);
    PRINT_COUNT(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT);
    PRINT_COUNT(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
    PRINT_COUNT(clGetMemObjectInfo, brief, CL_MEM_REFERENCE_COUNT);
    PRINT_COUNT(clGetKernelInfo, add, CL_KERNEL_REFERENCE_COUNT);
    OK(clReleaseEvent(event) | clReleaseMemObject(brief));
    await_callbacks(1);
}

/* Prints the count of an event whose command cannot have started. */
static void held_event(void) {
    cl_event event, gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueTask(queue, add, 1, &gate, &event));
    PRINT_COUNT(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue));
    OK(clReleaseEvent(event) | clReleaseEvent(gate));
}

static void CL_CALLBACK release_buffer(cl_event event, cl_int status, void *memory) {
    (void)event, (void)status;
    OK(clReleaseMemObject(memory));
    callbacks++;
}

static void CL_CALLBACK count_build(cl_program built, void *counter) {
    (void)built;
    ++*(atomic_int *)counter;
}

/* Releases buffers from the callbacks of events, and fails a build that has a callback. */
static void with_callbacks(void) {
    for (int i = 0; i < 50; i++) {
        cl_event event;
        OK(launch(queue, add, 8, &event));
        OK(clSetEventCallback(event, CL_COMPLETE, release_buffer, clCreateBuffer(context, 0, 64, NULL, NULL)));
        OK(clReleaseEvent(event));
    }
    OK(clFinish(queue));
    await_callbacks(50);
    cl_program broken = clCreateProgramWithSource(context, 1, &BROKEN, NULL, NULL);
    clBuildProgram(broken, 0, NULL, NULL, count_build, &callbacks);
    await_callbacks(1);
    OK(clReleaseProgram(broken));
}

/* Prints the time of 20 launches, by the program's own events. */
static void own_times(void) {
    cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_ulong total = 0, start, end;
    for (int i = 0; i < 20; i++) {
        cl_event event;
        OK(launch(timed, spin, 8, &event) | clWaitForEvents(1, &event));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        OK(clReleaseEvent(event));
        total += end - start;
    }
    OK(clReleaseCommandQueue(timed));
    printf("%llu\n", (unsigned long long)total);
}

/* The first of 101 commands on a queue without order has to wait for all the others. */
static void unordered(void) {
    cl_command_queue loose = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueTask(loose, add, 1, &gate, NULL));
    for (int i = 0; i < 100; i++)
        OK(launch(loose, spin, 8, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(loose));
    OK(clReleaseEvent(gate) | clReleaseCommandQueue(loose));
}

/* A launch that is accepted, and then fails. */
static void doomed(void) {
    cl_event event, gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueTask(queue, add, 1, &gate, &event) | clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
    clWaitForEvents(1, &event);
    OK(clReleaseEvent(event) | clReleaseEvent(gate));
}

static void *launch_100(void *unused) {
    cl_kernel own = kernel_with("add", 1);
    for (int i = 0; i < 100; i++)
        OK(launch(queue, own, 8, NULL));
    OK(clFinish(queue) | clReleaseKernel(own));
    return unused;
}

/* Three times four threads. */
static void threads(void) {
    for (int round = 0; round < 3; round++) {
        pthread_t all[4];
        for (int i = 0; i < 4; i++)
            OK(pthread_create(all + i, NULL, launch_100, NULL));
        for (int i = 0; i < 4; i++)
            OK(pthread_join(all[i], NULL));
    }
}

static void print_peak_memory(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

/* CALLS calls that succeed and a tenth as many that fail, with launches between them. Prints the
 * peak memory in kB after the first tenth, and at the end. */
static void many(void) {
    long total = atol(getenv("CALLS"));
    for (long i = 1; i <= total; i++) {
        OK(clSetKernelArg(add, 1, sizeof(int), data));
        if (i % 10 == 0)
            clSetKernelArg(add, 9, sizeof(int), data);
        if (i % 100 == 0)
            OK(clEnqueueTask(queue, add, 0, NULL, NULL));
        /* PoCL crashes if the process exits while it is still compiling for a launch. */
        if (i % 10000 == 0 || i == total)
            OK(clFinish(queue));
        if (i == total / 10 || i == total)
            print_peak_memory();
    }
}

/* The child makes seven calls, and leaves without its exit handlers. */
static void forks(void) {
    fflush(stdout);
    if (fork() == 0) {
        for (int i = 0; i < 7; i++)
            OK(clSetKernelArg(add, 1, sizeof i, &i));
        _exit(0);
    }
    wait(NULL);
}

/* Moves to the driver that NEXT_DRIVER names, and uses the old queue once more. */
static void swap(void) {
    cl_command_queue old_queue = queue;
    cl_kernel old_add = add;
    OK(clRetainCommandQueue(queue) | clRetainKernel(add) | clRetainMemObject(buffer));
    cl_mem old_buffer = buffer;
    stop();
    setenv("LIBOPENCL_SO_PATH", getenv("NEXT_DRIVER"), 1);
    stubOpenclReset();
    start();
    OK(launch(old_queue, old_add, 8, NULL) | clFinish(old_queue));
    OK(clReleaseKernel(old_add) | clReleaseMemObject(old_buffer) | clReleaseCommandQueue(old_queue));
}

static void crash_in_call(void) { clSetKernelArg(add, 1, sizeof(int), (void *)16); }

static void crash_in_kernel(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueTask(queue, kernel_with("stray", 1 << 16), 1, &gate, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue));
}

static void exits(void) { exit(0); }

/* Waits by asking, and releases nothing. */
static void polls(void) {
    cl_event event;
    OK(launch(queue, add, 8, &event) | clFlush(queue));
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE; usleep(1000))
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    _exit(0);
}

static void killed(void) { raise(SIGKILL); }

static void hang(void) {
    cl_event never = clCreateUserEvent(context, NULL);
    alarm(1);
    clWaitForEvents(1, &never);
}

/* Waits until the file that AWAITED names holds something. */
static void await_file(void) {
    alarm(60);
    for (struct stat file; stat(getenv("AWAITED"), &file) || !file.st_size;)
        usleep(10000);
}

static void close_all(void) {
    for (int descriptor = 3; descriptor < 100; descriptor++)
        close(descriptor);
    OK(chdir("/"));
}

int main(int argc, char **argv) {
#define SCENE(name) {#name, name}
    const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        SCENE(work), SCENE(leak), SCENE(mistakes), SCENE(odd_name), SCENE(looks), SCENE(held_event),
        SCENE(with_callbacks), SCENE(own_times), SCENE(unordered), SCENE(doomed), SCENE(threads),
        SCENE(many), SCENE(forks), SCENE(swap), SCENE(crash_in_call), SCENE(crash_in_kernel),
        SCENE(killed), SCENE(hang), SCENE(await_file), SCENE(close_all), SCENE(exits), SCENE(polls),
        SCENE(moves), SCENE(remakes), SCENE(links), {NULL, NULL},
    };
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    start();
    for (int i = 1; i < argc; i++) {
        int scene = 0;
        while (scenes[scene].name && strcmp(scenes[scene].name, argv[i]))
            scene++;
        if (!scenes[scene].name)
            return 2;
        scenes[scene].play();
    }
    stop();
    return 0;
}
