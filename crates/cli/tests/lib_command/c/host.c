/* Prints what the kernel `k` stores. It loads the library that is embedded in it, or else the file in
 * its first argument or the default library. A second argument has load options. */
#define CL_TARGET_OPENCL_VERSION 120
#include <cllib.h>
#include <stdio.h>
#ifdef EMBEDDED
#include <k_cllib.h>
#endif

static cllib_library load(const char *path) {
#ifdef EMBEDDED
    if (!path)
        return cllibLoadLibraryFromData(k_cllib, k_cllib_size, NULL, NULL);
#endif
    return path ? cllibLoadLibrary(path, NULL) : cllibLoadDefaultLibrary(NULL);
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cllib_program_info info = {
        .size = sizeof info,
        .library = load(argc > 1 ? argv[1] : NULL),
        .load_options = argc > 2 ? argv[2] : NULL,
    };
    cllib_program program = info.library ? cllibCreateProgram(context, &info, NULL) : NULL;
    if (!program) {
        fprintf(stderr, "%s\n", cllibGetLog());
        return 1;
    }

    cl_int value = 0;
    size_t one = 1;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof value, NULL, NULL);
    cl_kernel kernel = clCreateKernel(cllibGetProgram(program), "k", NULL);
    if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL) ||
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL))
        return 2;
    printf("%d from %s\n", value, cllibGetRoute(program) == CLLIB_ROUTE_SLICE ? "a slice" : "source");
    return 0;
}
