/* clstub: a drop-in libOpenCL. Licensed MIT OR Apache-2.0. */

#ifndef LIBOPENCL_STUB_H
#define LIBOPENCL_STUB_H

/* Written by cbindgen: run `make header` instead of editing it. */

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

struct _cl_image_desc;

/**
 * The step of the search that a candidate belongs to.
 */
typedef enum {
  /**
   * `LIBOPENCL_SO_PATH`, `_2`, `_3` or `_4`.
   */
  STUB_OPENCL_STEP_CHAIN,
  /**
   * `OCL_ICD_FILENAMES`.
   */
  STUB_OPENCL_STEP_FILENAMES,
  /**
   * `OCL_ICD_VENDORS` or `OPENCL_VENDOR_PATH`.
   */
  STUB_OPENCL_STEP_VENDORS,
  /**
   * One of this system's default paths.
   */
  STUB_OPENCL_STEP_DEFAULT,
  /**
   * The system's registry of drivers.
   */
  STUB_OPENCL_STEP_REGISTRY,
  /**
   * A driver that is often installed but not registered.
   */
  STUB_OPENCL_STEP_WELL_KNOWN,
  /**
   * A layer.
   */
  STUB_OPENCL_STEP_LAYER,
  /**
   * No library: a variable that has no effect.
   */
  STUB_OPENCL_STEP_SETTING,
  /**
   * The registry of a conda environment, of pyopencl's wheel or of Flatpak. These come just
   * after the system's, but are opened before it.
   */
  STUB_OPENCL_STEP_ENVIRONMENT,
} stubOpenclStep;

/**
 * How a library offers OpenCL.
 */
typedef enum {
  /**
   * It was not opened, or it is no driver.
   */
  STUB_OPENCL_KIND_UNKNOWN,
  /**
   * It has only the ICD interface.
   */
  STUB_OPENCL_KIND_ICD,
  /**
   * It exports the API.
   */
  STUB_OPENCL_KIND_EXPORTS,
  /**
   * It exports the API, and its objects have no dispatch table.
   */
  STUB_OPENCL_KIND_OPAQUE,
  /**
   * It gives its functions through `loadOpenCLPointer`, as on Pixel phones.
   */
  STUB_OPENCL_KIND_PIXEL,
  /**
   * It is another ICD loader.
   */
  STUB_OPENCL_KIND_LOADER,
  /**
   * It is a vendor's ICD loader, which has a driver built in.
   */
  STUB_OPENCL_KIND_VENDOR_LOADER,
} stubOpenclKind;

/**
 * Whether a candidate is used, or else why not.
 */
typedef enum {
  /**
   * Its platforms are listed. For a layer: it sees the calls.
   */
  STUB_OPENCL_VERDICT_USED,
  /**
   * The search did not come to it.
   */
  STUB_OPENCL_VERDICT_UNTRIED,
  /**
   * A variable that has no effect.
   */
  STUB_OPENCL_VERDICT_IGNORED,
  /**
   * There is no such file.
   */
  STUB_OPENCL_VERDICT_MISSING,
  /**
   * The file cannot be read.
   */
  STUB_OPENCL_VERDICT_UNREADABLE,
  /**
   * An `.icd` or `.lay` file that holds no name.
   */
  STUB_OPENCL_VERDICT_BAD_ENTRY,
  /**
   * An `.icd` or `.lay` file that names a library which does not exist.
   */
  STUB_OPENCL_VERDICT_STALE_ENTRY,
  /**
   * A folder, or a file that is no shared library.
   */
  STUB_OPENCL_VERDICT_NOT_A_LIBRARY,
  /**
   * The file is cut short, or was overwritten while it was loaded.
   */
  STUB_OPENCL_VERDICT_DAMAGED,
  /**
   * It was built for another processor.
   */
  STUB_OPENCL_VERDICT_WRONG_ARCHITECTURE,
  /**
   * A library that it needs is not installed.
   */
  STUB_OPENCL_VERDICT_MISSING_DEPENDENCY,
  /**
   * A library that it needs is too old.
   */
  STUB_OPENCL_VERDICT_OLD_DEPENDENCY,
  /**
   * It cannot share this process with a library that is loaded.
   */
  STUB_OPENCL_VERDICT_CONFLICT,
  /**
   * The system refused to load it for another reason.
   */
  STUB_OPENCL_VERDICT_LOAD_FAILED,
  /**
   * It is no OpenCL driver. For a layer: it is no layer, or it failed to start.
   */
  STUB_OPENCL_VERDICT_NO_OPEN_CL,
  /**
   * It is a driver, and has no platform here.
   */
  STUB_OPENCL_VERDICT_NO_PLATFORM,
  /**
   * It is this library, or another stub.
   */
  STUB_OPENCL_VERDICT_STUB,
  /**
   * It is another ICD loader, where only drivers are taken.
   */
  STUB_OPENCL_VERDICT_LOADER,
  /**
   * An earlier candidate is the same library, or has the same platforms.
   */
  STUB_OPENCL_VERDICT_DUPLICATE,
  /**
   * Its objects have no dispatch table, so it cannot be listed beside other drivers.
   */
  STUB_OPENCL_VERDICT_OPAQUE,
  /**
   * Only with `STUB_OPENCL_REPORT_ATTEMPTS`: it is about to be loaded.
   */
  STUB_OPENCL_VERDICT_OPENING,
  /**
   * Only with `STUB_OPENCL_REPORT_ATTEMPTS`: it is about to be asked for its platforms or devices.
   */
  STUB_OPENCL_VERDICT_STARTING,
} stubOpenclVerdict;

/**
 * One place that the search looks at. Its pointers are valid until the callback returns.
 */
typedef struct {
  stubOpenclStep step;
  stubOpenclKind kind;
  stubOpenclVerdict verdict;
  cl_uint num_platforms;
  /**
   * The platforms that it adds to the list.
   */
  const cl_platform_id *platforms;
  /**
   * The variable that named it, or a few words such as "default path".
   */
  const char *source;
  /**
   * The path, library name, `.icd` file or `.lay` file, as the source gave it.
   */
  const char *name;
  /**
   * The library that `name` stands for, or "" if it names none.
   */
  const char *library;
  /**
   * The file that the library was found in, or "" if that is not known.
   */
  const char *file;
  /**
   * The verdict in words, on one line.
   */
  const char *reason;
  /**
   * What `reason` is about, or "": the dependency that is missing or too old, the library that
   * it conflicts with, or the `name` of the candidate that it duplicates.
   */
  const char *detail;
} stubOpenclCandidate;

/**
 * Receives one candidate, and the `user_data` that `stubOpenclReport` was given.
 */
typedef void (CL_CALLBACK *stubOpenclReportCallback)(const stubOpenclCandidate*, void*);

typedef cl_int (CL_API_CALL *f_clGetPlatformIDs)(cl_uint, cl_platform_id*, cl_uint*);

typedef cl_int (CL_API_CALL *f_clGetPlatformInfo)(cl_platform_id, cl_platform_info, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clGetDeviceIDs)(cl_platform_id, cl_device_type, cl_uint, cl_device_id*, cl_uint*);

typedef cl_int (CL_API_CALL *f_clGetDeviceInfo)(cl_device_id, cl_device_info, size_t, void*, size_t*);

typedef void (CL_CALLBACK *f_pfn_notify)(const char*, const void*, size_t, void*);

typedef cl_context (CL_API_CALL *f_clCreateContext)(const cl_context_properties*,
                                        cl_uint,
                                        const cl_device_id*,
                                        f_pfn_notify,
                                        void*,
                                        cl_int*);

typedef cl_context (CL_API_CALL *f_clCreateContextFromType)(const cl_context_properties*,
                                                cl_device_type,
                                                f_pfn_notify,
                                                void*,
                                                cl_int*);

typedef cl_int (CL_API_CALL *f_clRetainContext)(cl_context);

typedef cl_int (CL_API_CALL *f_clReleaseContext)(cl_context);

typedef cl_int (CL_API_CALL *f_clGetContextInfo)(cl_context, cl_context_info, size_t, void*, size_t*);

typedef cl_command_queue (CL_API_CALL *f_clCreateCommandQueue)(cl_context,
                                                   cl_device_id,
                                                   cl_command_queue_properties,
                                                   cl_int*);

typedef cl_int (CL_API_CALL *f_clRetainCommandQueue)(cl_command_queue);

typedef cl_int (CL_API_CALL *f_clReleaseCommandQueue)(cl_command_queue);

typedef cl_int (CL_API_CALL *f_clGetCommandQueueInfo)(cl_command_queue,
                                          cl_command_queue_info,
                                          size_t,
                                          void*,
                                          size_t*);

typedef cl_int (CL_API_CALL *f_clSetCommandQueueProperty)(cl_command_queue,
                                              cl_command_queue_properties,
                                              cl_bool,
                                              cl_command_queue_properties*);

typedef cl_mem (CL_API_CALL *f_clCreateBuffer)(cl_context, cl_mem_flags, size_t, void*, cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreateImage2D)(cl_context,
                                    cl_mem_flags,
                                    const cl_image_format*,
                                    size_t,
                                    size_t,
                                    size_t,
                                    void*,
                                    cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreateImage3D)(cl_context,
                                    cl_mem_flags,
                                    const cl_image_format*,
                                    size_t,
                                    size_t,
                                    size_t,
                                    size_t,
                                    size_t,
                                    void*,
                                    cl_int*);

typedef cl_int (CL_API_CALL *f_clRetainMemObject)(cl_mem);

typedef cl_int (CL_API_CALL *f_clReleaseMemObject)(cl_mem);

typedef cl_int (CL_API_CALL *f_clGetSupportedImageFormats)(cl_context,
                                               cl_mem_flags,
                                               cl_mem_object_type,
                                               cl_uint,
                                               cl_image_format*,
                                               cl_uint*);

typedef cl_int (CL_API_CALL *f_clGetMemObjectInfo)(cl_mem, cl_mem_info, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clGetImageInfo)(cl_mem, cl_image_info, size_t, void*, size_t*);

typedef cl_sampler (CL_API_CALL *f_clCreateSampler)(cl_context,
                                        cl_bool,
                                        cl_addressing_mode,
                                        cl_filter_mode,
                                        cl_int*);

typedef cl_int (CL_API_CALL *f_clRetainSampler)(cl_sampler);

typedef cl_int (CL_API_CALL *f_clReleaseSampler)(cl_sampler);

typedef cl_int (CL_API_CALL *f_clGetSamplerInfo)(cl_sampler, cl_sampler_info, size_t, void*, size_t*);

typedef cl_program (CL_API_CALL *f_clCreateProgramWithSource)(cl_context,
                                                  cl_uint,
                                                  const char**,
                                                  const size_t*,
                                                  cl_int*);

typedef cl_program (CL_API_CALL *f_clCreateProgramWithBinary)(cl_context,
                                                  cl_uint,
                                                  const cl_device_id*,
                                                  const size_t*,
                                                  const unsigned char**,
                                                  cl_int*,
                                                  cl_int*);

typedef cl_int (CL_API_CALL *f_clRetainProgram)(cl_program);

typedef cl_int (CL_API_CALL *f_clReleaseProgram)(cl_program);

typedef void (CL_CALLBACK *f_pfn_program)(cl_program, void*);

typedef cl_int (CL_API_CALL *f_clBuildProgram)(cl_program,
                                   cl_uint,
                                   const cl_device_id*,
                                   const char*,
                                   f_pfn_program,
                                   void*);

typedef cl_int (CL_API_CALL *f_clUnloadCompiler)(void);

typedef cl_int (CL_API_CALL *f_clGetProgramInfo)(cl_program, cl_program_info, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clGetProgramBuildInfo)(cl_program,
                                          cl_device_id,
                                          cl_program_build_info,
                                          size_t,
                                          void*,
                                          size_t*);

typedef cl_kernel (CL_API_CALL *f_clCreateKernel)(cl_program, const char*, cl_int*);

typedef cl_int (CL_API_CALL *f_clCreateKernelsInProgram)(cl_program, cl_uint, cl_kernel*, cl_uint*);

typedef cl_int (CL_API_CALL *f_clRetainKernel)(cl_kernel);

typedef cl_int (CL_API_CALL *f_clReleaseKernel)(cl_kernel);

typedef cl_int (CL_API_CALL *f_clSetKernelArg)(cl_kernel, cl_uint, size_t, const void*);

typedef cl_int (CL_API_CALL *f_clGetKernelInfo)(cl_kernel, cl_kernel_info, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clGetKernelWorkGroupInfo)(cl_kernel,
                                             cl_device_id,
                                             cl_kernel_work_group_info,
                                             size_t,
                                             void*,
                                             size_t*);

typedef cl_int (CL_API_CALL *f_clWaitForEvents)(cl_uint, const cl_event*);

typedef cl_int (CL_API_CALL *f_clGetEventInfo)(cl_event, cl_event_info, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clRetainEvent)(cl_event);

typedef cl_int (CL_API_CALL *f_clReleaseEvent)(cl_event);

typedef cl_int (CL_API_CALL *f_clGetEventProfilingInfo)(cl_event, cl_profiling_info, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clFlush)(cl_command_queue);

typedef cl_int (CL_API_CALL *f_clFinish)(cl_command_queue);

typedef cl_int (CL_API_CALL *f_clEnqueueReadBuffer)(cl_command_queue,
                                        cl_mem,
                                        cl_bool,
                                        size_t,
                                        size_t,
                                        void*,
                                        cl_uint,
                                        const cl_event*,
                                        cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueWriteBuffer)(cl_command_queue,
                                         cl_mem,
                                         cl_bool,
                                         size_t,
                                         size_t,
                                         const void*,
                                         cl_uint,
                                         const cl_event*,
                                         cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueCopyBuffer)(cl_command_queue,
                                        cl_mem,
                                        cl_mem,
                                        size_t,
                                        size_t,
                                        size_t,
                                        cl_uint,
                                        const cl_event*,
                                        cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueReadImage)(cl_command_queue,
                                       cl_mem,
                                       cl_bool,
                                       const size_t*,
                                       const size_t*,
                                       size_t,
                                       size_t,
                                       void*,
                                       cl_uint,
                                       const cl_event*,
                                       cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueWriteImage)(cl_command_queue,
                                        cl_mem,
                                        cl_bool,
                                        const size_t*,
                                        const size_t*,
                                        size_t,
                                        size_t,
                                        const void*,
                                        cl_uint,
                                        const cl_event*,
                                        cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueCopyImage)(cl_command_queue,
                                       cl_mem,
                                       cl_mem,
                                       const size_t*,
                                       const size_t*,
                                       const size_t*,
                                       cl_uint,
                                       const cl_event*,
                                       cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueCopyImageToBuffer)(cl_command_queue,
                                               cl_mem,
                                               cl_mem,
                                               const size_t*,
                                               const size_t*,
                                               size_t,
                                               cl_uint,
                                               const cl_event*,
                                               cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueCopyBufferToImage)(cl_command_queue,
                                               cl_mem,
                                               cl_mem,
                                               size_t,
                                               const size_t*,
                                               const size_t*,
                                               cl_uint,
                                               const cl_event*,
                                               cl_event*);

typedef void *(CL_API_CALL *f_clEnqueueMapBuffer)(cl_command_queue,
                                      cl_mem,
                                      cl_bool,
                                      cl_map_flags,
                                      size_t,
                                      size_t,
                                      cl_uint,
                                      const cl_event*,
                                      cl_event*,
                                      cl_int*);

typedef void *(CL_API_CALL *f_clEnqueueMapImage)(cl_command_queue,
                                     cl_mem,
                                     cl_bool,
                                     cl_map_flags,
                                     const size_t*,
                                     const size_t*,
                                     size_t*,
                                     size_t*,
                                     cl_uint,
                                     const cl_event*,
                                     cl_event*,
                                     cl_int*);

typedef cl_int (CL_API_CALL *f_clEnqueueUnmapMemObject)(cl_command_queue,
                                            cl_mem,
                                            void*,
                                            cl_uint,
                                            const cl_event*,
                                            cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueNDRangeKernel)(cl_command_queue,
                                           cl_kernel,
                                           cl_uint,
                                           const size_t*,
                                           const size_t*,
                                           const size_t*,
                                           cl_uint,
                                           const cl_event*,
                                           cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueTask)(cl_command_queue, cl_kernel, cl_uint, const cl_event*, cl_event*);

typedef void (CL_CALLBACK *f_pfn_native_kernel)(void*);

typedef cl_int (CL_API_CALL *f_clEnqueueNativeKernel)(cl_command_queue,
                                          f_pfn_native_kernel,
                                          void*,
                                          size_t,
                                          cl_uint,
                                          const cl_mem*,
                                          const void**,
                                          cl_uint,
                                          const cl_event*,
                                          cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueMarker)(cl_command_queue, cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueWaitForEvents)(cl_command_queue, cl_uint, const cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueBarrier)(cl_command_queue);

typedef void *(CL_API_CALL *f_clGetExtensionFunctionAddress)(const char*);

typedef cl_mem (CL_API_CALL *f_clCreateFromGLBuffer)(cl_context, cl_mem_flags, cl_GLuint, cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreateFromGLTexture2D)(cl_context,
                                            cl_mem_flags,
                                            cl_GLenum,
                                            cl_GLint,
                                            cl_GLuint,
                                            cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreateFromGLTexture3D)(cl_context,
                                            cl_mem_flags,
                                            cl_GLenum,
                                            cl_GLint,
                                            cl_GLuint,
                                            cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreateFromGLRenderbuffer)(cl_context, cl_mem_flags, cl_GLuint, cl_int*);

typedef cl_int (CL_API_CALL *f_clGetGLObjectInfo)(cl_mem, cl_gl_object_type*, cl_GLuint*);

typedef cl_int (CL_API_CALL *f_clGetGLTextureInfo)(cl_mem, cl_gl_texture_info, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clEnqueueAcquireGLObjects)(cl_command_queue,
                                              cl_uint,
                                              const cl_mem*,
                                              cl_uint,
                                              const cl_event*,
                                              cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueReleaseGLObjects)(cl_command_queue,
                                              cl_uint,
                                              const cl_mem*,
                                              cl_uint,
                                              const cl_event*,
                                              cl_event*);

typedef cl_int (CL_API_CALL *f_clGetGLContextInfoKHR)(const cl_context_properties*,
                                          cl_gl_context_info,
                                          size_t,
                                          void*,
                                          size_t*);

typedef void (CL_CALLBACK *f_pfn_event)(cl_event, cl_int, void*);

typedef cl_int (CL_API_CALL *f_clSetEventCallback)(cl_event, cl_int, f_pfn_event, void*);

typedef cl_mem (CL_API_CALL *f_clCreateSubBuffer)(cl_mem, cl_mem_flags, cl_uint, const void*, cl_int*);

typedef void (CL_CALLBACK *f_pfn_mem)(cl_mem, void*);

typedef cl_int (CL_API_CALL *f_clSetMemObjectDestructorCallback)(cl_mem, f_pfn_mem, void*);

typedef cl_event (CL_API_CALL *f_clCreateUserEvent)(cl_context, cl_int*);

typedef cl_int (CL_API_CALL *f_clSetUserEventStatus)(cl_event, cl_int);

typedef cl_int (CL_API_CALL *f_clEnqueueReadBufferRect)(cl_command_queue,
                                            cl_mem,
                                            cl_bool,
                                            const size_t*,
                                            const size_t*,
                                            const size_t*,
                                            size_t,
                                            size_t,
                                            size_t,
                                            size_t,
                                            void*,
                                            cl_uint,
                                            const cl_event*,
                                            cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueWriteBufferRect)(cl_command_queue,
                                             cl_mem,
                                             cl_bool,
                                             const size_t*,
                                             const size_t*,
                                             const size_t*,
                                             size_t,
                                             size_t,
                                             size_t,
                                             size_t,
                                             const void*,
                                             cl_uint,
                                             const cl_event*,
                                             cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueCopyBufferRect)(cl_command_queue,
                                            cl_mem,
                                            cl_mem,
                                            const size_t*,
                                            const size_t*,
                                            const size_t*,
                                            size_t,
                                            size_t,
                                            size_t,
                                            size_t,
                                            cl_uint,
                                            const cl_event*,
                                            cl_event*);

typedef cl_int (CL_API_CALL *f_clCreateSubDevicesEXT)(cl_device_id,
                                          const cl_ulong*,
                                          cl_uint,
                                          cl_device_id*,
                                          cl_uint*);

typedef cl_int (CL_API_CALL *f_clRetainDeviceEXT)(cl_device_id);

typedef cl_int (CL_API_CALL *f_clReleaseDeviceEXT)(cl_device_id);

typedef cl_event (CL_API_CALL *f_clCreateEventFromGLsyncKHR)(cl_context, cl_GLsync, cl_int*);

typedef cl_int (CL_API_CALL *f_clCreateSubDevices)(cl_device_id,
                                       const intptr_t*,
                                       cl_uint,
                                       cl_device_id*,
                                       cl_uint*);

typedef cl_int (CL_API_CALL *f_clRetainDevice)(cl_device_id);

typedef cl_int (CL_API_CALL *f_clReleaseDevice)(cl_device_id);

typedef cl_mem (CL_API_CALL *f_clCreateImage)(cl_context,
                                  cl_mem_flags,
                                  const cl_image_format*,
                                  const struct _cl_image_desc*,
                                  void*,
                                  cl_int*);

typedef cl_program (CL_API_CALL *f_clCreateProgramWithBuiltInKernels)(cl_context,
                                                          cl_uint,
                                                          const cl_device_id*,
                                                          const char*,
                                                          cl_int*);

typedef cl_int (CL_API_CALL *f_clCompileProgram)(cl_program,
                                     cl_uint,
                                     const cl_device_id*,
                                     const char*,
                                     cl_uint,
                                     const cl_program*,
                                     const char**,
                                     f_pfn_program,
                                     void*);

typedef cl_program (CL_API_CALL *f_clLinkProgram)(cl_context,
                                      cl_uint,
                                      const cl_device_id*,
                                      const char*,
                                      cl_uint,
                                      const cl_program*,
                                      f_pfn_program,
                                      void*,
                                      cl_int*);

typedef cl_int (CL_API_CALL *f_clUnloadPlatformCompiler)(cl_platform_id);

typedef cl_int (CL_API_CALL *f_clGetKernelArgInfo)(cl_kernel, cl_uint, cl_uint, size_t, void*, size_t*);

typedef cl_int (CL_API_CALL *f_clEnqueueFillBuffer)(cl_command_queue,
                                        cl_mem,
                                        const void*,
                                        size_t,
                                        size_t,
                                        size_t,
                                        cl_uint,
                                        const cl_event*,
                                        cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueFillImage)(cl_command_queue,
                                       cl_mem,
                                       const void*,
                                       const size_t*,
                                       const size_t*,
                                       cl_uint,
                                       const cl_event*,
                                       cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueMigrateMemObjects)(cl_command_queue,
                                               cl_uint,
                                               const cl_mem*,
                                               cl_bitfield,
                                               cl_uint,
                                               const cl_event*,
                                               cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueMarkerWithWaitList)(cl_command_queue,
                                                cl_uint,
                                                const cl_event*,
                                                cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueBarrierWithWaitList)(cl_command_queue,
                                                 cl_uint,
                                                 const cl_event*,
                                                 cl_event*);

typedef void *(CL_API_CALL *f_clGetExtensionFunctionAddressForPlatform)(cl_platform_id, const char*);

typedef cl_mem (CL_API_CALL *f_clCreateFromGLTexture)(cl_context,
                                          cl_mem_flags,
                                          cl_GLenum,
                                          cl_GLint,
                                          cl_GLuint,
                                          cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreateFromEGLImageKHR)(cl_context,
                                            void *,
                                            void *,
                                            cl_mem_flags,
                                            const intptr_t*,
                                            cl_int*);

typedef cl_int (CL_API_CALL *f_clEnqueueAcquireEGLObjectsKHR)(cl_command_queue,
                                                  cl_uint,
                                                  const cl_mem*,
                                                  cl_uint,
                                                  const cl_event*,
                                                  cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueReleaseEGLObjectsKHR)(cl_command_queue,
                                                  cl_uint,
                                                  const cl_mem*,
                                                  cl_uint,
                                                  const cl_event*,
                                                  cl_event*);

typedef cl_event (CL_API_CALL *f_clCreateEventFromEGLSyncKHR)(cl_context, void *, void *, cl_int*);

typedef cl_command_queue (CL_API_CALL *f_clCreateCommandQueueWithProperties)(cl_context,
                                                                 cl_device_id,
                                                                 const cl_ulong*,
                                                                 cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreatePipe)(cl_context,
                                 cl_mem_flags,
                                 cl_uint,
                                 cl_uint,
                                 const intptr_t*,
                                 cl_int*);

typedef cl_int (CL_API_CALL *f_clGetPipeInfo)(cl_mem, cl_uint, size_t, void*, size_t*);

typedef void *(CL_API_CALL *f_clSVMAlloc)(cl_context, cl_bitfield, size_t, cl_uint);

typedef void (CL_API_CALL *f_clSVMFree)(cl_context, void*);

typedef void (CL_CALLBACK *f_pfn_svm_free)(cl_command_queue, cl_uint, void**, void*);

typedef cl_int (CL_API_CALL *f_clEnqueueSVMFree)(cl_command_queue,
                                     cl_uint,
                                     void**,
                                     f_pfn_svm_free,
                                     void*,
                                     cl_uint,
                                     const cl_event*,
                                     cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueSVMMemcpy)(cl_command_queue,
                                       cl_bool,
                                       void*,
                                       const void*,
                                       size_t,
                                       cl_uint,
                                       const cl_event*,
                                       cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueSVMMemFill)(cl_command_queue,
                                        void*,
                                        const void*,
                                        size_t,
                                        size_t,
                                        cl_uint,
                                        const cl_event*,
                                        cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueSVMMap)(cl_command_queue,
                                    cl_bool,
                                    cl_map_flags,
                                    void*,
                                    size_t,
                                    cl_uint,
                                    const cl_event*,
                                    cl_event*);

typedef cl_int (CL_API_CALL *f_clEnqueueSVMUnmap)(cl_command_queue, void*, cl_uint, const cl_event*, cl_event*);

typedef cl_sampler (CL_API_CALL *f_clCreateSamplerWithProperties)(cl_context, const cl_ulong*, cl_int*);

typedef cl_int (CL_API_CALL *f_clSetKernelArgSVMPointer)(cl_kernel, cl_uint, const void*);

typedef cl_int (CL_API_CALL *f_clSetKernelExecInfo)(cl_kernel, cl_uint, size_t, const void*);

typedef cl_int (CL_API_CALL *f_clGetKernelSubGroupInfoKHR)(cl_kernel,
                                               cl_device_id,
                                               cl_uint,
                                               size_t,
                                               const void*,
                                               size_t,
                                               void*,
                                               size_t*);

typedef cl_kernel (CL_API_CALL *f_clCloneKernel)(cl_kernel, cl_int*);

typedef cl_program (CL_API_CALL *f_clCreateProgramWithIL)(cl_context, const void*, size_t, cl_int*);

typedef cl_int (CL_API_CALL *f_clEnqueueSVMMigrateMem)(cl_command_queue,
                                           cl_uint,
                                           const void**,
                                           const size_t*,
                                           cl_bitfield,
                                           cl_uint,
                                           const cl_event*,
                                           cl_event*);

typedef cl_int (CL_API_CALL *f_clGetDeviceAndHostTimer)(cl_device_id, cl_ulong*, cl_ulong*);

typedef cl_int (CL_API_CALL *f_clGetHostTimer)(cl_device_id, cl_ulong*);

typedef cl_int (CL_API_CALL *f_clGetKernelSubGroupInfo)(cl_kernel,
                                            cl_device_id,
                                            cl_uint,
                                            size_t,
                                            const void*,
                                            size_t,
                                            void*,
                                            size_t*);

typedef cl_int (CL_API_CALL *f_clSetDefaultDeviceCommandQueue)(cl_context, cl_device_id, cl_command_queue);

typedef cl_int (CL_API_CALL *f_clSetProgramReleaseCallback)(cl_program, f_pfn_program, void*);

typedef cl_int (CL_API_CALL *f_clSetProgramSpecializationConstant)(cl_program, cl_uint, size_t, const void*);

typedef cl_mem (CL_API_CALL *f_clCreateBufferWithProperties)(cl_context,
                                                 const cl_ulong*,
                                                 cl_mem_flags,
                                                 size_t,
                                                 void*,
                                                 cl_int*);

typedef cl_mem (CL_API_CALL *f_clCreateImageWithProperties)(cl_context,
                                                const cl_ulong*,
                                                cl_mem_flags,
                                                const cl_image_format*,
                                                const struct _cl_image_desc*,
                                                void*,
                                                cl_int*);

typedef void (CL_CALLBACK *f_pfn_context)(cl_context, void*);

typedef cl_int (CL_API_CALL *f_clSetContextDestructorCallback)(cl_context, f_pfn_context, void*);

typedef cl_int (CL_API_CALL *f_clGetKernelSuggestedLocalWorkSize)(cl_command_queue,
                                                      cl_kernel,
                                                      cl_uint,
                                                      const size_t*,
                                                      const size_t*,
                                                      size_t*);

typedef cl_mem (CL_API_CALL *f_clImportMemoryARM)(cl_context,
                                      cl_mem_flags,
                                      const intptr_t*,
                                      void*,
                                      size_t,
                                      cl_int*);

/**
 * A flag of `stubOpenclReport`: load nothing, and list what a search would try now.
 */
#define STUB_OPENCL_REPORT_PLAN 1

/**
 * A flag of `stubOpenclReport`: if this call has to search, also report each attempt just before it
 * is made. The last one then names a driver that crashes or hangs. During those calls the callback
 * must not call OpenCL.
 */
#define STUB_OPENCL_REPORT_ATTEMPTS 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Drops the selection. The next call that takes no object reads the environment again. Objects
 * that exist keep working on the driver that made them. Safe at any time, from any thread.
 */
void stubOpenclReset(void);

/**
 * Calls `callback` for each candidate in search order, on this thread, before it returns.
 *
 * With `flags` 0 it reports how the current selection came about, and selects first if need be.
 * Returns `CL_SUCCESS`, or `CL_INVALID_VALUE` for a NULL callback or an unknown flag.
 *
 * # Safety
 * `callback` must accept `user_data`. It may make any OpenCL call.
 */
cl_int stubOpenclReport(cl_uint flags, stubOpenclReportCallback callback, void *user_data);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LIBOPENCL_STUB_H */
