/* An app that opens the library in its first argument and finds every function with dlsym, as MNN
 * and TensorFlow Lite do. It makes a context on the first platform, and acts out the rest:
 *
 *   core        print the platform's name, and retain its device
 *   hint, ml    call a vendor function that takes a context; one that takes no object
 *   record      start a recording, if the library and the device both offer that
 *   end         end the recording
 *   swap=PATH   swap to another driver
 *   cl...       look this function up in both ways, and say whether it was found
 *   wait        call a function that only a lookup can give */
#include "api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(slot, result, name, object, parameters, arguments) result name parameters;
FUNCTIONS(DECLARE)
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clQueryMLInterfaceVersionsQCOM(int *, int *, unsigned, unsigned *);
void *clGetExtensionFunctionAddress(const char *);
void stubOpenclReset(void);

#define FIND(name) ((__typeof__(name) *)dlsym(library, #name))

static void *library;
static handle platform, device, context, recording;

static void record(void) {
    char extensions[8192] = "";
    int status = -1;
    FIND(clGetDeviceInfo)(device, 0x1030, sizeof extensions, extensions, NULL);
    if (!FIND(clNewRecordingQCOM) || !strstr(extensions, "cl_qcom_recordable_queues")) {
        puts("no recording");
        return;
    }
    handle queue = FIND(clCreateCommandQueue)(context, device, 1u << 30, NULL);
    recording = FIND(clNewRecordingQCOM)(queue, &status);
    printf("record %d\n", status);
}

static void act(const char *word) {
    char name[256];
    unsigned count = 0;
    if (!strcmp(word, "core")) {
        FIND(clGetPlatformInfo)(platform, 0x902, sizeof name, name, NULL);
        printf("%s %d\n", name, FIND(clRetainDevice)(device));
    } else if (!strcmp(word, "hint")) {
        printf("hint %d\n", FIND(clSetPerfHintQCOM)(context, 0x40C3));
    } else if (!strcmp(word, "ml")) {
        int status = FIND(clQueryMLInterfaceVersionsQCOM)(NULL, NULL, 0, &count);
        printf("ml %d %u\n", status, count);
    } else if (!strcmp(word, "record")) {
        record();
    } else if (!strcmp(word, "end")) {
        printf("end %d\n", FIND(clEndRecordingQCOM)(recording));
    } else if (!strncmp(word, "swap=", 5)) {
        setenv("LIBOPENCL_SO_PATH", word + 5, 1);
        FIND(stubOpenclReset)();
        FIND(clGetPlatformIDs)(1, &platform, NULL);
    } else if (!strcmp(word, "wait")) {
        int (*wait)(handle) = FIND(clGetExtensionFunctionAddress)("clEventWaitForSubmissionQCOM");
        printf("wait %d\n", wait(context));
    } else {
        printf("%s %d %d\n", word, !!FIND(clGetExtensionFunctionAddressForPlatform)(platform, word),
               !!FIND(clGetExtensionFunctionAddress)(word));
    }
}

int main(int argc, char **argv) {
    library = dlopen(argv[1], RTLD_NOW);
    if (!library || FIND(clGetPlatformIDs)(1, &platform, NULL) ||
        FIND(clGetDeviceIDs)(platform, 0xFFFFFFFF, 1, &device, NULL))
        return 1;
    context = FIND(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 2; i < argc; i++) {
        act(argv[i]);
        fflush(stdout);
    }
    return FIND(clReleaseContext)(context) != 0;
}
