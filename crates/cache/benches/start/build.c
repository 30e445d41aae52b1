/* Prints the milliseconds from creating a program to having its first kernel.
 *
 *   build KERNELS source       builds that many kernels from source
 *   build KERNELS save FILE    does the same, and then writes the binary
 *   build KERNELS binary FILE  builds from the binary, which is read before the clock starts */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static char source[1 << 20];
static unsigned char binary[64 << 20];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int main(int count, char **arguments) {
    if (count < 3) return 2;
    size_t length = 0, size = 0;
    for (int index = 0; index < atoi(arguments[1]); index++)
        length += sprintf(source + length,
                          "kernel void k%d(global float *x) {\n"
                          "    float v = x[get_global_id(0)];\n"
                          "    for (int i = 0; i < %d; i++) v = mad(v, x[i], sqrt(v + %d));\n"
                          "    x[get_global_id(0)] = v;\n}\n",
                          index, index % 7 + 2, index);
    if (strcmp(arguments[2], "binary") == 0)
        size = fread(binary, 1, sizeof binary, fopen(arguments[3], "rb"));

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL)) return 1;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    const char *text = source;
    const unsigned char *bytes = binary;

    double start = now();
    cl_program program = size
        ? clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, NULL)
        : clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) return 1;
    if (!clCreateKernel(program, "k0", NULL)) return 1;
    printf("%f\n", now() - start);

    if (strcmp(arguments[2], "save") != 0) return 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    if (size > sizeof binary) return 1;
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
    return fwrite(binary, 1, size, fopen(arguments[3], "wb")) != size;
}
