/* steps FLOATS LAUNCHES: each launch reads two buffers and rewrites one of them. Every driver but
 * PoCL rounds a little differently, so that the comparison has to look at each number. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
    const char *source = "__kernel void step_once(__global const float *x, __global float *y) {"
                         "    y[get_global_id(0)] += x[get_global_id(0)] * SPEED;"
                         "}";
    if (count != 3)
        return 2;
    size_t floats = strtoul(words[1], NULL, 10), bytes = floats * sizeof(float);
    float *host = malloc(bytes);
    for (size_t i = 0; i < floats; i++)
        host[i] = 1 + i * 0.37f;

    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    const char *options = strstr(name, "Portable") ? "-DSPEED=1.0f" : "-DSPEED=1.000001f";
    cl_int error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "step_once", NULL);
    for (cl_uint index = 0; index < 2; index++) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL);
        error |= clSetKernelArg(kernel, index, sizeof buffer, &buffer);
    }
    for (long launches = atol(words[2]); launches > 0; launches--)
        error |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &floats, NULL, 0, NULL, NULL);
    return error || clFinish(queue);
}
