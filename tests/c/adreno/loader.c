/* The libOpenCL.so of a newer Adreno: a Khronos loader with the name INNER built in. It also loads
 * the drivers in the folder REGISTRY, and the one layer that OPENCL_LAYERS names. */
#include "api.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };

static handle platforms[MAX_PLATFORMS];
static unsigned platform_count;
static void *(*inner_lookup)(const char *);
static void *drivers[SLOT_COUNT], *layer[SLOT_COUNT];

#define EXPORT(slot, result, name, object, parameters, arguments)                                  \
    static result to_driver_##name parameters {                                                    \
        return ((result(*) parameters)(*(void ***)(object))[SLOT(slot)])arguments;                 \
    }                                                                                              \
    result name parameters {                                                                       \
        result(*next) parameters = layer[SLOT(slot)];                                              \
        return (next ? next : to_driver_##name)arguments;                                          \
    }
FUNCTIONS(EXPORT)

static int list_platforms(unsigned n, handle *ids, unsigned *count) {
    for (unsigned i = 0; i < n && i < platform_count; i++)
        ids[i] = platforms[i];
    if (count)
        *count = platform_count;
    return platform_count ? 0 : -1001;
}

/* Returns the driver's lookup. */
static void *add_driver(const char *name) {
    void *library = dlopen(name, RTLD_NOW);
    void *(*lookup)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : 0;
    int (*list)(unsigned, handle *, unsigned *) = lookup ? lookup("clIcdGetPlatformIDsKHR") : 0;
    unsigned count = 0;
    if (list && lookup != inner_lookup &&
        !list(MAX_PLATFORMS - platform_count, platforms + platform_count, &count))
        platform_count += count;
    return lookup;
}

static void add_registered_drivers(void) {
    const char *folder = getenv("OCL_ICD_VENDORS");
    char text[4096];
    glob_t files = {0};
    snprintf(text, sizeof text, "%s/*.icd", folder ? folder : REGISTRY);
    glob(text, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r");
        if (fscanf(file, "%4095[^\n]", text) == 1)
            add_driver(text);
        fclose(file);
    }
    globfree(&files);
}

static void add_layer(const char *name) {
    void *library = name ? dlopen(name, RTLD_NOW) : NULL, **functions;
    int (*start)(unsigned, void **, unsigned *, void ***) =
        library ? dlsym(library, "clInitLayer") : NULL;
    unsigned count;
    drivers[0] = list_platforms;
#define FILL(slot, result, name, ...) drivers[SLOT(slot)] = to_driver_##name;
    FUNCTIONS(FILL)
    if (start && !start(SLOT_COUNT, drivers, &count, &functions))
        memcpy(layer, functions, count * sizeof *layer);
}

static void start(void) {
    static int started;
    if (started++)
        return;
    inner_lookup = add_driver(INNER);
    add_registered_drivers();
    add_layer(getenv("OPENCL_LAYERS"));
}

int clGetPlatformIDs(unsigned n, handle *ids, unsigned *count) {
    start();
    return list_platforms(n, ids, count);
}

void *clGetExtensionFunctionAddress(const char *name) {
    start();
    return inner_lookup && strstr(name, "QCOM") ? inner_lookup(name) : NULL;
}

/* As in the real one, this call may be bound to another library's function. */
int clQueryMLInterfaceVersionsQCOM(int *majors, int *minors, unsigned n, unsigned *count) {
    __typeof__(clQueryMLInterfaceVersionsQCOM) *query = clGetExtensionFunctionAddress(__func__);
    return query ? query(majors, minors, n, count) : 0;
}

#ifndef SHIFTED
/* It cannot be told from the Khronos loader by its answers. */
int clGetICDLoaderInfoOCLICD(INFO) {
    const char *text = name == 3 ? "Khronos OpenCL ICD Loader" : "Khronos Group";
    int length = snprintf(value, size, "%s", text);
    if (size_ret)
        *size_ret = (size_t)length + 1;
    return 0;
}
#endif
