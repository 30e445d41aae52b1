/* Launches the kernels of the file that is its first argument, in the way that its second names.
 * It prints nothing, so only --kernels can tell its runs apart. */
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 256, BYTES = 4 * ITEMS, NONE = 1 << 30 };

static cl_context context;
static cl_device_id device;
static cl_command_queue queue;
static cl_program program;
static cl_int error;
/* 0 on PoCL, and 1 elsewhere. */
static int other;

static void check(cl_int code, int line) {
    if (code != CL_SUCCESS) {
        fprintf(stderr, "line %d: error %d\n", line, code);
        exit(9);
    }
}
#define CHECK(call) check(call, __LINE__)
#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof value, &value))

static cl_mem buffer(cl_mem_flags flags, size_t size, void *host) {
    cl_int code;
    cl_mem mem = clCreateBuffer(context, flags | (host ? CL_MEM_COPY_HOST_PTR : 0), size, host, &code);
    CHECK(code);
    return mem;
}

/* A kernel whose first argument is `first`, unless that is NULL. */
static cl_kernel kernel(const char *name, cl_mem first) {
    cl_int code;
    cl_kernel made = clCreateKernel(program, name, &code);
    CHECK(code);
    if (first)
        SET(made, 0, first);
    return made;
}

static cl_kernel counter(cl_mem out, int wrong) {
    cl_kernel made = kernel("count", out);
    SET(made, 1, wrong);
    return made;
}

static cl_event launch_after(cl_kernel made, size_t global, size_t local, cl_event gate) {
    cl_event done;
    CHECK(clEnqueueNDRangeKernel(queue, made, 1, NULL, &global, &local, !!gate, gate ? &gate : NULL, &done));
    return done;
}

static void launch(cl_kernel made, size_t global) {
    clReleaseEvent(launch_after(made, global, 64, NULL));
}

static void add(cl_mem in, cl_mem out) {
    cl_kernel made = kernel("add", in);
    SET(made, 1, out);
    launch(made, ITEMS);
}

static void barrier(void) {
    float numbers[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        numbers[i] = i % 10;
    cl_mem values = buffer(0, BYTES, numbers), sums = buffer(0, 4 * 4, NULL);
    launch(kernel("square", values), ITEMS);
    cl_kernel sum = kernel("sum", values);
    SET(sum, 1, sums);
    CHECK(clSetKernelArg(sum, 2, 4 * 64, NULL));
    launch(sum, ITEMS);
    launch(kernel("square", values), ITEMS);
}

static void waves(void) {
    launch(kernel("waves", buffer(0, BYTES, NULL)), ITEMS);
}

static void slope(void) {
    launch(kernel("slope", buffer(0, BYTES, NULL)), ITEMS);
}

/* Memory that nothing wrote, and memory that the host filled with rubbish. */
static void unwritten(void) {
    int rubbish[ITEMS];
    for (int round = 0; round < 8; round++) {
        memset(rubbish, 1 + other, BYTES);
        cl_mem old = buffer(0, BYTES, rubbish);
        CHECK(clEnqueueWriteBuffer(queue, old, CL_TRUE, 0, BYTES, rubbish, 0, NULL, NULL));
        CHECK(clReleaseMemObject(old));
    }
    cl_mem fresh = buffer(CL_MEM_READ_WRITE, BYTES, NULL);
    add(buffer(0, BYTES, NULL), fresh);
    launch(counter(buffer(0, BYTES, rubbish), NONE), ITEMS / 2);
    cl_mem_flags flags;
    CHECK(clGetMemObjectInfo(fresh, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    CHECK(flags != CL_MEM_READ_WRITE);
}

static void mapped_input(void) {
    cl_mem in = buffer(0, BYTES, NULL);
    int *host = clEnqueueMapBuffer(queue, in, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, &error);
    CHECK(error);
    host[7] = 40 + other;
    CHECK(clEnqueueUnmapMemObject(queue, in, host, 0, NULL, NULL));
    add(in, buffer(0, BYTES, NULL));
}

static void typed(int wrong) {
    cl_mem points = buffer(0, 16 * ITEMS, NULL), particles = buffer(0, 20 * ITEMS, NULL);
    cl_kernel made = kernel("typed", buffer(0, BYTES, NULL));
    SET(made, 1, points);
    SET(made, 2, particles);
    SET(made, 3, wrong);
    launch(made, ITEMS);
}

static void types(void) {
    typed(0);
    typed(1);
}

static void opaque(void) {
    launch(kernel("opaque", buffer(0, BYTES, NULL)), ITEMS);
}

static void hidden_part(void) {
    cl_buffer_region region = {4096, BYTES};
    cl_mem whole = buffer(CL_MEM_HOST_NO_ACCESS, 8192, NULL);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    CHECK(error);
    launch(counter(part, 250), ITEMS);
}

static void image(void) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 40};
    cl_mem made = clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &shape, NULL, &error);
    CHECK(error);
    launch(kernel("paint", made), ITEMS);
}

static void shared(void) {
    int *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * BYTES, 0);
    CHECK(!memory);
    cl_kernel made = counter(NULL, 250);
    CHECK(clSetKernelArgSVMPointer(made, 0, memory + ITEMS));
    /* The integers end where the floats begin. */
    cl_kernel pair = kernel("pair", NULL);
    CHECK(clSetKernelArgSVMPointer(pair, 0, memory + ITEMS));
    CHECK(clSetKernelArgSVMPointer(pair, 1, memory));
    launch(pair, ITEMS);
    CHECK(clEnqueueSVMMemFill(queue, memory, &(int){0}, 4, 2 * BYTES, 0, NULL, NULL));
    launch(made, ITEMS);
}

static void binary(void) {
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *bytes = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &error);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    launch(counter(buffer(0, BYTES, NULL), 250), ITEMS);
}

/* Both launches wait for an event that the same thread sets afterwards. */
static void gated(void) {
    cl_event gate = clCreateUserEvent(context, &error);
    cl_mem out = buffer(0, BYTES, NULL);
    cl_event first = launch_after(counter(out, NONE), ITEMS, 64, gate);
    cl_event second = launch_after(counter(out, 250), ITEMS, 64, first);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &second));
}

static sem_t called;

static void launch_in_callback(cl_event event, cl_int status, void *made) {
    (void)event, (void)status;
    launch(made, ITEMS);
    sem_post(&called);
}

static void callback(void) {
    cl_mem out = buffer(0, BYTES, NULL);
    cl_event gate = clCreateUserEvent(context, &error);
    cl_event first = launch_after(counter(out, NONE), ITEMS, 64, gate);
    sem_init(&called, 0, 0);
    CHECK(clSetEventCallback(first, CL_COMPLETE, launch_in_callback, counter(out, 250)));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &first));
    sem_wait(&called);
}

static void *work(void *number) {
    int numbers[ITEMS] = {(int)(size_t)number};
    cl_mem in = buffer(0, BYTES, numbers), out = buffer(0, BYTES, NULL);
    queue = clCreateCommandQueue(context, device, 0, &error);
    add(in, out);
    add(in, out);
    return NULL;
}

/* Three threads, each with a queue, take their turns in an order that depends on the driver. */
static void threads(void) {
    for (size_t turn = 0; turn < 3; turn++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, (void *)(other ? 2 - turn : turn));
        pthread_join(thread, NULL);
    }
}

static void fitted(void) {
    launch_after(counter(buffer(0, BYTES, NULL), NONE), ITEMS, other ? 32 : 64, NULL);
    launch(counter(buffer(0, BYTES, NULL), NONE), other ? 128 : ITEMS);
}

static void detour(void) {
    launch(counter(buffer(0, BYTES << other, NULL), NONE), ITEMS);
    cl_mem out = buffer(0, BYTES, NULL);
    cl_kernel widen = kernel("widen", buffer(0, BYTES << other, NULL));
    SET(widen, 1, out);
    launch(widen, other ? ITEMS / 4 : ITEMS);
    launch(counter(buffer(0, BYTES, NULL), 250), ITEMS);
}

static void other_kernel(void) {
    cl_mem out = buffer(0, BYTES, NULL);
    launch(other ? kernel("waves", out) : counter(out, NONE), ITEMS);
}

static void one_more(void) {
    for (int round = 0; round <= other; round++)
        launch(counter(buffer(0, BYTES, NULL), NONE), ITEMS);
}

static void refused(void) {
    size_t global = ITEMS, local = other ? 100 : 64;
    clEnqueueNDRangeKernel(queue, counter(buffer(0, BYTES, NULL), NONE), 1, NULL, &global, &local, 0, NULL, NULL);
}

static void abandoned(void) {
    cl_event gate = other ? clCreateUserEvent(context, &error) : NULL;
    launch_after(counter(buffer(0, BYTES, NULL), NONE), ITEMS, 64, gate);
    _Exit(0);
}

/* Each launch makes 1 KiB of new contents. */
static void many(void) {
    int ones[ITEMS] = {1};
    cl_mem in = buffer(0, BYTES, ones), out = buffer(0, BYTES, NULL);
    for (int round = 0; round < 50; round++)
        add(in, out);
}

int main(int count, char **words) {
#define CASE(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(barrier), CASE(waves),  CASE(unwritten),    CASE(mapped_input), CASE(types),
                 CASE(opaque),  CASE(image),  CASE(hidden_part),  CASE(shared),       CASE(binary),
                 CASE(gated),   CASE(fitted), CASE(callback),     CASE(threads),      CASE(one_more),
                 CASE(refused), CASE(many),   CASE(other_kernel), CASE(abandoned),    CASE(detour),
                 CASE(slope)};
    static char source[1 << 14], name[256], options[256];
    const char *text = source;
    CHECK(count < 3 || !fread(source, 1, sizeof source - 1, fopen(words[1], "r")));

    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    other = !strstr(name, "Portable") || getenv("OTHER");
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    queue = clCreateCommandQueue(context, device, 0, &error);
    program = clCreateProgramWithSource(context, 1, &text, NULL, &error);
    snprintf(options, sizeof options, "-DOTHER=%d -DSINGLE=1 %s", other, count > 3 ? words[3] : "");
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(cases[i].name, words[2])) {
            cases[i].run();
            CHECK(clFinish(queue));
            return 0;
        }
    return 2;
}
