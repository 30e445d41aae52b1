/* One 16x16 SGEMM with CLBlast, which keeps its programs until the process exits. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>

enum { N = 16 };

int main(void) {
    float a[N * N], c[N * N] = {0};
    for (int index = 0; index < N * N; index++) a[index] = index % 7;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL)) return 1;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof c, c, NULL);
    int code = CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, N, N, N,
                            1, in, 0, N, in, 0, N, 0, out, 0, N, &queue, NULL);
    if (!code) code = clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof c, c, 0, NULL, NULL);
    if (code) return fprintf(stderr, "error %d\n", code), 1;
    double sum = 0;
    for (int index = 0; index < N * N; index++) sum += c[index];
    printf("%g\n", sum);
    return 0;
}
