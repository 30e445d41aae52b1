/* Prints what a program can see of its builds. The output must not depend on the cache.
 *
 *   observe SCENE [ARGUMENT...]
 *
 * It uses every device of the first platform, in one context. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) check((call), #call)
#define SHOW(call) printf("%s: %d\n", #call, (call))

/* Prints the result of a query as text or as a number. */
#define TEXT(query, ...) ANSWER(1, #__VA_ARGS__, query, __VA_ARGS__)
#define NUMBER(query, ...) ANSWER(0, #__VA_ARGS__, query, __VA_ARGS__)
#define ANSWER(is_text, label, query, ...)                                                         \
    do {                                                                                           \
        static __thread union { char text[4096]; unsigned long long number; } value;               \
        size_t size = 0;                                                                           \
        memset(&value, 0, sizeof value);                                                           \
        cl_int code = query(__VA_ARGS__, sizeof value - 1, &value, &size);                         \
        if (code) printf("%s: error %d\n", label, code);                                           \
        else if (is_text) printf("%s: '%s' in %zu\n", label, value.text, size);                    \
        else printf("%s: %llu in %zu\n", label, value.number, size);                               \
    } while (0)

static const char *SOURCE =
    "kernel void value(global int *out) { out[0] = VALUE; }\n"
    "kernel __attribute__((reqd_work_group_size(4, 1, 1)))\n"
    "void other(global const float *restrict in, local int *scratch, uint count) {}\n";

static cl_platform_id platform;
static cl_device_id devices[8];
static cl_uint device_count;
static cl_context context;
static int version;
/* Oclgrind's answer for a kernel's attributes is memory that it has freed. */
static int has_attributes;
/* rusticl lists a program's kernels in a random order. */
static int has_order;

static void check(cl_int code, const char *call) {
    if (code == CL_SUCCESS) return;
    fprintf(stderr, "%s: %d\n", call, code);
    exit(1);
}

static void open_context(void) {
    char text[256];
    cl_int code;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, devices, &device_count));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text, text, NULL));
    has_attributes = strcmp(text, "Oclgrind") != 0;
    has_order = strcmp(text, "rusticl") != 0;
    CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_VERSION, sizeof text, text, NULL));
    version = (text[7] - '0') * 10 + text[9] - '0';
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, &code);
    CHECK(code);
}

static cl_program create(const char *source) {
    cl_int code;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    CHECK(code);
    return program;
}

static cl_int build(cl_program program, const char *options) {
    return clBuildProgram(program, 0, NULL, options, NULL, NULL);
}

static cl_program built(const char *source, const char *options) {
    cl_program program = create(source);
    CHECK(build(program, options));
    return program;
}

static cl_kernel kernel_of(cl_program program, const char *name) {
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    CHECK(code);
    return kernel;
}

static int launch(cl_kernel kernel, cl_device_id device) {
    cl_context owner;
    cl_int code, result = 0;
    size_t one = 1;
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof owner, &owner, NULL));
    cl_command_queue queue = clCreateCommandQueue(owner, device, 0, &code);
    cl_mem out = clCreateBuffer(owner, CL_MEM_READ_WRITE, sizeof result, NULL, &code);
    CHECK(clSetKernelArg(kernel, 0, sizeof out, &out));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL));
    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseCommandQueue(queue));
    return result;
}

static int value_of(cl_program program, cl_device_id device) {
    cl_kernel kernel = kernel_of(program, "value");
    int result = launch(kernel, device);
    CHECK(clReleaseKernel(kernel));
    return result;
}

static void show_values(cl_program program) {
    for (cl_uint index = 0; index < device_count; index++)
        printf("value %d\n", value_of(program, devices[index]));
}

/* Also makes PoCL, whose binaries the cache does not ask for, hand one over. */
static cl_program copy_through_binaries(cl_program program) {
    size_t sizes[8];
    unsigned char *binaries[8];
    cl_int code;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    for (cl_uint index = 0; index < device_count; index++) binaries[index] = malloc(sizes[index]);
    size_t room = device_count * sizeof *binaries;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, room, binaries, NULL));
    cl_program copy = clCreateProgramWithBinary(context, device_count, devices, sizes,
                                                (const unsigned char **)binaries, NULL, &code);
    CHECK(code);
    CHECK(build(copy, NULL));
    for (cl_uint index = 0; index < device_count; index++) free(binaries[index]);
    return copy;
}

static void show_build(cl_program program) {
    for (cl_uint index = 0; index < device_count; index++) {
        cl_device_id device = devices[index];
        NUMBER(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
        TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS);
        if (version >= 12) NUMBER(clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE);
    }
}

static void show_kernel(cl_kernel kernel, cl_program program, int past_the_end) {
    cl_program owner;
    cl_uint count;
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL));
    SHOW(owner == program);
    TEXT(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    NUMBER(clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT);
    if (has_attributes) TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES);
    NUMBER(clGetKernelWorkGroupInfo, kernel, devices[0], CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    NUMBER(clGetKernelWorkGroupInfo, kernel, devices[0], CL_KERNEL_LOCAL_MEM_SIZE);
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    for (cl_uint index = 0; index < count + past_the_end; index++) {
        TEXT(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
        TEXT(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
        NUMBER(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
        NUMBER(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
        NUMBER(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    }
}

/* With an argument, it also asks about each kernel. With two, also about an argument too many. */
static void queries(char **arguments) {
    cl_program program = built(SOURCE, "-DVALUE=7 -cl-kernel-arg-info");
    cl_kernel kernels[2];
    cl_uint count;
    cl_int code;
    char byte;
    show_build(program);
    TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    if (has_order) TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
    NUMBER(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS);
    NUMBER(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    NUMBER(clGetProgramInfo, program, 0x7777);
    NUMBER(clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    SHOW(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, 1, &byte, NULL));
    SHOW(clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_STATUS, 1, &byte, NULL));
    SHOW(clCreateKernel(program, "absent", &code) ? 0 : code);
    SHOW(clCreateKernelsInProgram(program, 1, kernels, NULL));
    CHECK(clCreateKernelsInProgram(program, 2, kernels, &count));
    if (!has_order) kernels[0] = kernel_of(program, "value"), kernels[1] = kernel_of(program, "other");
    for (cl_uint index = 0; index < count && arguments[0]; index++)
        show_kernel(kernels[index], program, arguments[1] != NULL);
    show_values(program);
    show_values(copy_through_binaries(program));
}

/* PoCL's log names a temporary file, so a log is compared only with that of the stored build. */
static void log_of_warning(char **arguments) {
    (void)arguments;
    cl_program program = built("#warning mind the gap\nkernel void k(global int *out) {}", NULL);
    TEXT(clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_LOG);
}

static void CL_CALLBACK released(cl_program program, void *expected) {
    SHOW(program == expected);
}

static void counts(char **arguments) {
    (void)arguments;
    cl_program program = built(SOURCE, "-DVALUE=7"), owner;
    cl_int code;
    if (version >= 22) SHOW(clSetProgramReleaseCallback(program, released, program));
    NUMBER(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
    NUMBER(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
    cl_kernel kernel = kernel_of(program, "value");
    CHECK(clRetainKernel(kernel));
    CHECK(clRetainProgram(program));
    NUMBER(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
    if (version >= 21) {
        cl_kernel clone = clCloneKernel(kernel, &code);
        CHECK(code);
        CHECK(clGetKernelInfo(clone, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL));
        SHOW(owner == program);
        NUMBER(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
        CHECK(clReleaseKernel(clone));
    }
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseProgram(program));
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL));
    SHOW(owner == program);
    puts("only the kernel is left");
    CHECK(clReleaseKernel(kernel));
    NUMBER(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT);
}

static void rebuilds(char **arguments) {
    (void)arguments;
    cl_program program = built(SOURCE, "-DVALUE=1");
    show_build(program);
    SHOW(build(program, "-DVALUE=2"));
    show_build(program);
    show_values(program);

    program = built(SOURCE, "-DVALUE=3");
    cl_kernel attached = kernel_of(program, "other");
    SHOW(build(program, "-DVALUE=4"));
    NUMBER(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
    show_build(program);
    CHECK(clReleaseKernel(attached));
    show_values(program);

    program = built(SOURCE, "-DVALUE=3");
    SHOW(build(program, "-DVALUE=undeclared"));
    NUMBER(clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_STATUS);

    program = create(SOURCE);
    SHOW(build(program, "-DVALUE=undeclared"));
    SHOW(build(program, "-DVALUE=5"));
    show_build(program);
}

static void links(char **arguments) {
    (void)arguments;
    cl_program program = built(SOURCE, "-DVALUE=3");
    cl_int code;
    SHOW(clCompileProgram(program, 0, NULL, "-DVALUE=5", 0, NULL, NULL, NULL, NULL));
    show_build(program);
    cl_program linked = clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, &code);
    CHECK(code);
    show_values(linked);
}

static sem_t notified;
static pthread_t main_thread;

static void CL_CALLBACK finished(cl_program program, void *expected) {
    SHOW(program == expected);
    SHOW(pthread_equal(pthread_self(), main_thread));
    NUMBER(clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_STATUS);
    sem_post(&notified);
}

static void callback(char **arguments) {
    (void)arguments;
    cl_program program = create(SOURCE);
    main_thread = pthread_self();
    sem_init(&notified, 0, 0);
    SHOW(clBuildProgram(program, 0, NULL, "-DVALUE=6", NULL, program));
    program = create(SOURCE);
    CHECK(clBuildProgram(program, device_count, devices, "-DVALUE=6", finished, program));
    sem_wait(&notified);
    show_values(program);
}

static void first_device(char **arguments) {
    (void)arguments;
    cl_program program = create(SOURCE);
    CHECK(clBuildProgram(program, 1, devices, "-DVALUE=8", NULL, NULL));
    show_build(program);
    SHOW(value_of(program, devices[0]));
}

/* Each argument is a value, and gets a build with SOURCE. */
static void values(char **arguments) {
    for (char options[64]; *arguments; arguments++) {
        snprintf(options, sizeof options, "-DVALUE=%s", *arguments);
        cl_program program = built(SOURCE, options);
        show_values(program);
        CHECK(clReleaseProgram(program));
    }
}

/* The arguments are a source, which defines the kernel `value`, and options. */
static void source(char **arguments) { show_values(built(arguments[0], arguments[1])); }

static void *build_in_thread(void *unused) {
    for (int round = 0; round < 8; round++) {
        cl_program program = built(SOURCE, round % 2 ? "-DVALUE=1" : "-DVALUE=0");
        CHECK(value_of(program, devices[0]) != round % 2);
        CHECK(clReleaseProgram(program));
    }
    return unused;
}

static void threads(char **arguments) {
    pthread_t all[4];
    for (int index = 0; index < 4; index++) pthread_create(&all[index], NULL, build_in_thread, NULL);
    for (int index = 0; index < 4; index++) pthread_join(all[index], NULL);
    values(arguments);
}

/* Goes over to the driver that the argument names, and keeps using a program of the first. */
static void reset(char **arguments) {
    cl_program old = built(SOURCE, "-DVALUE=1");
    cl_device_id old_device = devices[0];
    void (*reset_library)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "stubOpenclReset");
    setenv("LIBOPENCL_SO_PATH", arguments[0], 1);
    reset_library();
    open_context();
    show_values(built(SOURCE, "-DVALUE=1"));
    unsetenv("LIBOPENCL_CACHE");
    reset_library();
    open_context();
    SHOW(value_of(old, old_device));
    NUMBER(clGetProgramInfo, old, CL_PROGRAM_NUM_KERNELS);
    CHECK(clReleaseProgram(old));
}

/* Enqueues a launch that cannot start until the call has returned. */
static void gated(char **arguments) {
    (void)arguments;
    cl_kernel kernel = kernel_of(built(SOURCE, "-DVALUE=1"), "value");
    cl_command_queue queue = clCreateCommandQueue(context, devices[0], 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(int), NULL, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof out, &out));
    CHECK(clEnqueueTask(queue, kernel, 1, &gate, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    SHOW(clFinish(queue));
}

static cl_program kept;

static void release_kept(void) {
    fputs("exiting\n", stderr);
    CHECK(clReleaseProgram(kept));
}

/* Releases a program as a static destructor does, which was registered after the build. */
static void at_exit(char **arguments) {
    (void)arguments;
    kept = built(SOURCE, "-DVALUE=1");
    show_values(kept);
    atexit(release_kept);
}

/* Calls one of Intel's functions, which take a program and do not pass through a loader. */
static void global_variable(char **arguments) {
    (void)arguments;
    cl_program program = built("global int counter = 41;\n"
                               "kernel void value(global int *out) { out[0] = ++counter; }",
                               "-cl-std=CL2.0");
    cl_int (*find)(cl_device_id, cl_program, const char *, size_t *, void **) =
        clGetExtensionFunctionAddressForPlatform(platform, "clGetDeviceGlobalVariablePointerINTEL");
    size_t size;
    void *address;
    show_values(program);
    NUMBER(clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    CHECK(find(devices[0], program, "counter", &size, &address));
    SHOW(*(int *)address);
}

int main(int count, char **arguments) {
#define SCENE(name) {#name, name}
    const struct { const char *name; void (*play)(char **); } scenes[] = {
        SCENE(queries), SCENE(log_of_warning), SCENE(counts), SCENE(rebuilds), SCENE(links),
        SCENE(callback), SCENE(first_device), SCENE(values), SCENE(source), SCENE(threads),
        SCENE(reset), SCENE(at_exit), SCENE(global_variable), SCENE(gated),
    };
    for (size_t index = 0; count > 1 && index < sizeof scenes / sizeof *scenes; index++) {
        if (strcmp(scenes[index].name, arguments[1]) != 0) continue;
        open_context();
        scenes[index].play(arguments + 2);
        return 0;
    }
    fputs("there is no such scene\n", stderr);
    return 2;
}
