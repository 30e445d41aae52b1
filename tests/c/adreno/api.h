/* The functions of the mock Adreno libraries, with the slots that the real ones give them. */
#include <stddef.h>

typedef void *handle;
typedef unsigned long long flags;

/* With -DSHIFTED the table leaves out the 16 slots of Direct3D, as in some repackaged builds. */
#ifdef SHIFTED
#define SLOT(n) ((n) < 75 ? (n) : (n) < 120 ? (n) - 6 : (n) - 16)
#else
#define SLOT(n) (n)
#endif
enum { SLOT_COUNT = 180 };

#define INFO unsigned name, size_t size, void *value, size_t *size_ret
#define INFO_ARGUMENTS name, size, value, size_ret

/* Each row has a slot, a result, a name, the object that a loader goes by, and the arguments. */
#define FUNCTIONS(F)                                                                               \
    F(1, int, clGetPlatformInfo, it, (handle it, INFO), (it, INFO_ARGUMENTS))                      \
    F(2, int, clGetDeviceIDs, it, (handle it, flags type, unsigned n, handle *ids, unsigned *all), \
      (it, type, n, ids, all))                                                                     \
    F(3, int, clGetDeviceInfo, it, (handle it, INFO), (it, INFO_ARGUMENTS))                        \
    F(4, handle, clCreateContext, *ids,                                                            \
      (void *properties, unsigned n, handle *ids, void *notify, void *data, int *error),           \
      (properties, n, ids, notify, data, error))                                                   \
    F(7, int, clReleaseContext, it, (handle it), (it))                                             \
    F(8, int, clGetContextInfo, it, (handle it, INFO), (it, INFO_ARGUMENTS))                       \
    F(9, handle, clCreateCommandQueue, it, (handle it, handle device, flags kind, int *error),     \
      (it, device, kind, error))                                                                   \
    F(94, int, clRetainDevice, it, (handle it), (it))                                              \
    F(107, void *, clGetExtensionFunctionAddressForPlatform, it, (handle it, const char *name),    \
      (it, name))                                                                                  \
    VENDOR_FUNCTIONS(F)

/* The last has no public declaration, so clstub does not export it. */
#define VENDOR_FUNCTIONS(F)                                                                        \
    F(149, int, clSetPerfHintQCOM, it, (handle it, unsigned hint), (it, hint))                     \
    F(165, handle, clNewRecordingQCOM, it, (handle it, int *error), (it, error))                   \
    F(166, int, clEndRecordingQCOM, it, (handle it), (it))                                         \
    F(170, int, clEventWaitForSubmissionQCOM, it, (handle it), (it))
