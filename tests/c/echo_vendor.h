/* The vendor functions that we export and that the Khronos headers do not declare. Structures that
 * are only passed on are void here. */
#include <CL/cl_icd.h>

typedef struct recording *recording_qcom;
typedef struct monitor *monitor_qcom;

#define DECLARE(result) extern result CL_API_CALL
#define INFO cl_uint query, size_t room, void *answer, size_t *needed
#define EVENTS cl_uint count, const cl_event *waits, cl_event *done
#define UPDATES(what) size_t what##_count, const void *what
#define RANGES UPDATES(offsets), UPDATES(global_sizes), UPDATES(local_sizes)

DECLARE(cl_int) clSetPerfHintQCOM(cl_context context, cl_uint hint);
DECLARE(cl_int) clQueryImageInfoQCOM(cl_device_id device, cl_mem_flags flags,
                                     const cl_image_format *format, const cl_image_desc *desc,
                                     INFO);
DECLARE(cl_mem) clCreateBufferFromImageQCOM(cl_mem image, cl_mem_flags flags, cl_int *errcode_ret);
DECLARE(cl_mem) clCreateFromEGLImageIMG(cl_context context, cl_mem_flags flags, void *image,
                                        void *display, cl_int *errcode_ret);

DECLARE(recording_qcom) clNewRecordingQCOM(cl_command_queue queue, cl_int *errcode_ret);
DECLARE(cl_int) clEndRecordingQCOM(recording_qcom it);
DECLARE(cl_int) clRetainRecordingQCOM(recording_qcom it);
DECLARE(cl_int) clReleaseRecordingQCOM(recording_qcom it);
DECLARE(cl_int) clEnqueueRecordingQCOM(cl_command_queue queue, recording_qcom it, UPDATES(args),
                                       RANGES, EVENTS);
DECLARE(cl_int) clEnqueueRecordingSVMQCOM(cl_command_queue queue, recording_qcom it, UPDATES(args),
                                          UPDATES(svm_args), RANGES, UPDATES(settings), EVENTS);

DECLARE(cl_int) clQueryMLInterfaceVersionsQCOM(cl_int *majors, cl_int *minors, cl_uint room,
                                               cl_uint *count);
DECLARE(cl_int) clGetMLInterfaceQCOM(void *functions, cl_int major, cl_int minor);

DECLARE(cl_int) clGetPerfMonitorGroupInfoQCOM(cl_device_id device, void *group, INFO);
DECLARE(cl_int) clGetPerfMonitorCounterInfoQCOM(cl_device_id device, void *counter, INFO);
DECLARE(monitor_qcom) clCreatePerfMonitorQCOM(cl_context context, cl_device_id device, cl_int count,
                                              void *counters, cl_int *errcode_ret);
DECLARE(cl_int) clRetainPerfMonitorQCOM(monitor_qcom it);
DECLARE(cl_int) clReleasePerfMonitorQCOM(monitor_qcom it);
DECLARE(cl_int) clGetPerfMonitorInfoQCOM(monitor_qcom it, INFO);
DECLARE(cl_int) clEnqueueBeginPerfMonitorQCOM(cl_command_queue queue, monitor_qcom it, EVENTS);
DECLARE(cl_int) clEnqueueEndPerfMonitorQCOM(cl_command_queue queue, monitor_qcom it, EVENTS);
DECLARE(cl_int) clEnqueueReadPerfMonitorQCOM(cl_command_queue queue, monitor_qcom it,
                                             cl_bool blocking, void *results, EVENTS);
