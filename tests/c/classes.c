/* Uses a context that has a table of its own, twice: with an OpenCL 1.0 call, and with a 2.1 call.
 *
 *     classes [DRIVER]     swaps to DRIVER first
 *     classes - DRIVER     gets the context from DRIVER as another loader would */
#define CL_TARGET_OPENCL_VERSION 210
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "../../examples/vector_add.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

static cl_context from_unlisted(const char *driver) {
    cl_platform_id platform;
    f_clGetExtensionFunctionAddress look_up =
        dlsym(dlopen(driver, RTLD_NOW), "clGetExtensionFunctionAddress");
    CHECK(((f_clGetPlatformIDs)look_up("clIcdGetPlatformIDsKHR"))(1, &platform, NULL));
    return (*(cl_icd_dispatch **)platform)->clCreateContextFromType(NULL, 1, NULL, NULL, NULL);
}

int main(int argc, char **argv) {
    cl_context context = clCreateContextFromType(NULL, 1, NULL, NULL, NULL);
    if (argc == 2) {
        cl_uint count;
        setenv("LIBOPENCL_SO_PATH", argv[1], 1);
        stubOpenclReset();
        CHECK(clGetPlatformIDs(0, NULL, &count));
    } else if (argc == 3) {
        context = from_unlisted(argv[2]);
    }
    for (int i = 0; i < 2; i++) {
        char name[64];
        cl_int status = 0;
        CHECK(clGetContextInfo(context, 0, sizeof name, name, NULL));
        clCreateProgramWithIL(context, "", 1, &status);
        printf("%s %d\n", name, status);
    }
    return 0;
}
