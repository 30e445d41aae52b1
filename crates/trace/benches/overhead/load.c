/* Usage: load calls|launches|events COUNT
 *
 * Prints the nanoseconds that one step takes, on average:
 *   calls     clSetKernelArg
 *   launches  a launch of a kernel that does next to nothing, with clFinish after every 100
 *   events    as launches, but the program times each with an event of its own
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH = 100 };

static cl_command_queue queue;
static cl_kernel kernel;

static void check(cl_int error) {
    if (error) {
        fprintf(stderr, "OpenCL error %d\n", error);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void launch(cl_event *events) {
    size_t one = 1;
    for (int i = 0; i < BATCH; i++)
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, events ? events + i : NULL));
    check(clFinish(queue));
    for (int i = 0; events && i < BATCH; i++) {
        cl_ulong start, end;
        check(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        check(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        check(clReleaseEvent(events[i]));
    }
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    const char *source = "kernel void touch(global int *data, int value) { *data = value; }";
    int count = atoi(argv[2]), value = 0, has_events = !strcmp(argv[1], "events");
    cl_platform_id platform;
    cl_device_id device;
    cl_event room[BATCH], *events = has_events ? room : NULL;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, has_events ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    kernel = clCreateKernel(program, "touch", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof value, NULL, NULL);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    check(clSetKernelArg(kernel, 1, sizeof value, &value));
    launch(events);

    double start = now();
    if (!strcmp(argv[1], "calls")) {
        for (; value < count; value++)
            check(clSetKernelArg(kernel, 1, sizeof value, &value));
    } else {
        for (int done = 0; done < count; done += BATCH)
            launch(events);
    }
    printf("%.1f\n", (now() - start) / count);
    return 0;
}
