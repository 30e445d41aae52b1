/* tests/c/mock.c, with enough of a runtime to answer the doctor's kernel. More options:
 *   ON_READ       a statement, run when the results are in `data`
 *   BUILD_LOG     the build fails with this log
 *   OLD_CODE      it runs the code of an earlier kernel, as a cache with a poor key would
 *   UUID          its device has a UUID that starts with this byte
 *   AFTER_LOAD    a statement, in place of ON_LOAD
 */
static void add_runtime(void);
#define ON_LOAD add_runtime()
#include "../../../../../tests/c/mock.c"

/* The number in the kernel's source. */
static cl_uint number;

/* The context stands for every other object. */
static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties bits, cl_int *error) {
    return (void *)context;
}

static cl_program CL_API_CALL create_program(cl_context context, cl_uint count, const char **texts,
                                             const size_t *lengths, cl_int *error) {
#ifndef OLD_CODE
    const char *at = strchr(texts[0], '^');
    number = at ? (cl_uint)strtoul(at + 1, NULL, 10) : 0;
#endif
    return (void *)context;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                        void *host, cl_int *error) {
    return (void *)context;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *error) {
    return (void *)program;
}

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                void *data) {
#ifdef BUILD_LOG
    return CL_BUILD_PROGRAM_FAILURE;
#endif
    return CL_SUCCESS;
}

#ifdef BUILD_LOG
static cl_int CL_API_CALL build_info(cl_program program, cl_device_id device, cl_uint name,
                                     size_t size, void *value, size_t *size_ret) {
    return answer(BUILD_LOG, size, value, size_ret);
}
#endif

/* The doctor reads back into the array that held the input. */
static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t size, void *host, cl_uint waits,
                                      const cl_event *list, cl_event *event) {
    cl_uint *data = host;
    for (cl_uint i = 0; i < size / sizeof *data; i++)
        data[i] = (data[i] * 3 + i) ^ number;
#ifdef ON_READ
    ON_READ;
#endif
    return CL_SUCCESS;
}

#ifdef UUID
static cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info name, size_t size,
                                      void *value, size_t *size_ret) {
    const char uuid[CL_UUID_SIZE_KHR] = {UUID, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    if (name == CL_DEVICE_EXTENSIONS)
        return answer("cl_khr_device_uuid", size, value, size_ret);
    if (name == CL_DEVICE_UUID_KHR)
        return answer(uuid, size, value, size_ret);
    return mock_clGetDeviceInfo(device, name, size, value, size_ret);
}
#endif

static cl_int CL_API_CALL finish(cl_command_queue queue) {
    return CL_SUCCESS;
}

static void add_runtime(void) {
    table.named.clCreateCommandQueue = create_queue;
    table.named.clCreateProgramWithSource = create_program;
    table.named.clCreateBuffer = create_buffer;
    table.named.clCreateKernel = create_kernel;
    table.named.clBuildProgram = build;
#ifdef BUILD_LOG
    table.named.clGetProgramBuildInfo = build_info;
#endif
    table.named.clEnqueueReadBuffer = read_buffer;
    table.named.clFinish = finish;
#ifdef UUID
    table.named.clGetDeviceInfo = device_info;
#endif
#ifdef AFTER_LOAD
    AFTER_LOAD;
#endif
}
