/* Behaves as libopencl-stub does: it opens the first file of the chain that exists, and fails every
 * call that this file does not export. */
#include <dlfcn.h>
#include <libopencl.h>
#include <stdlib.h>
#include <unistd.h>

static void *exported(const char *function) {
    static const char *const chain[] = {"LIBOPENCL_SO_PATH", "LIBOPENCL_SO_PATH_2",
                                        "LIBOPENCL_SO_PATH_3", "LIBOPENCL_SO_PATH_4"};
    for (int i = 0; i < 4; i++) {
        const char *file = getenv(chain[i]);
        if (file && access(file, F_OK) == 0)
            return dlsym(dlopen(file, RTLD_LAZY), function);
    }
    return NULL;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    f_clGetPlatformIDs call = exported(__func__);
    return call ? call(room, platforms, count) : CL_INVALID_PLATFORM;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                         size_t *size) {
    f_clGetPlatformInfo call = exported(__func__);
    return call ? call(platform, name, room, value, size) : CL_INVALID_PLATFORM;
}
