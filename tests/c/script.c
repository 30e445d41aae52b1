/* Acts out its arguments, so that a test can be a short script:
 *
 *   NAME=VALUE   set a variable             reset      stubOpenclReset()
 *   list         print the platforms        default    print the NULL platform's name
 *   report, plan print each candidate       loaded:S   print whether a mapped file's name has S
 *   mv:A:B       rename a file              cp:A:B     overwrite a file, as cp does
 *   patch:A:B    the same, without emptying it first
 *   context[:P]  make a context on platform P (0)
 *   ask          print the name that each context's mock driver answers with
 *   open         build a kernel             run        run every kernel, and print its platform
 *   close        release every context and kernel
 */
#include "../../examples/vector_add.h"

#include <string.h>

#ifdef _WIN32
#define setenv(name, value, overwrite) _putenv_s(name, value)
#endif

static cl_context contexts[16];
static adder adders[16];
static int context_count, adder_count;

static void print_name(const char *before, cl_platform_id platform) {
    char name[256];
    cl_int status = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (status)
        printf("%serror %d", before, status);
    else
        printf("%s%s", before, name);
}

static void list(void) {
    cl_platform_id platforms[128];
    cl_uint count = 99;
    cl_int status = clGetPlatformIDs(128, platforms, &count);
    if (status)
        printf("error %d, count %u", status, count);
    for (cl_uint i = 0; !status && i < count; i++)
        print_name(i ? ", " : "", platforms[i]);
    puts("");
}

static void make_context(int index) {
    cl_platform_id platforms[16];
    cl_device_id device;
    cl_int status;
    CHECK(clGetPlatformIDs(16, platforms, NULL));
    CHECK(clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    contexts[context_count++] = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
}

static void ask(void) {
    for (int i = 0; i < context_count; i++) {
        char name[64];
        CHECK(clGetContextInfo(contexts[i], 0, sizeof name, name, NULL));
        printf("%s%s", i ? ", " : "", name);
    }
    puts("");
}

static void run(void) {
    for (int i = 0; i < adder_count; i++) {
        adder_run(&adders[i]);
        printf("%s%s", i ? ", " : "", adders[i].platform_name);
    }
    puts("");
}

static void close_all(void) {
    while (context_count)
        CHECK(clReleaseContext(contexts[--context_count]));
    while (adder_count)
        adder_close(&adders[--adder_count]);
}

static void CL_CALLBACK print_candidate(const stubOpenclCandidate *it, void *unused) {
    (void)unused;
    printf("%s|%s|%s|%u|%s\n", it->source, it->name, it->file, it->num_platforms, it->reason);
}

static void loaded(const char *part) {
    char line[4096];
    int found = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, part) != NULL;
    fclose(maps);
    puts(found ? "loaded" : "not loaded");
}

static void copy(const char *from, const char *to, const char *mode) {
    FILE *in = fopen(from, "rb"), *out = fopen(to, mode);
    for (int byte; (byte = getc(in)) != EOF;)
        putc(byte, out);
    fclose(in);
    fclose(out);
}

static void act(char *word) {
    char *value = strchr(word, '=');
    if (value) {
        *value = 0;
        CHECK(setenv(word, value + 1, 1));
        return;
    }
    const char *verb = strtok(word, ":"), *a = strtok(NULL, ":"), *b = strtok(NULL, ":");
#define ON(name, action)                                                                           \
    if (!strcmp(verb, name)) {                                                                     \
        action;                                                                                    \
        return;                                                                                    \
    }
    ON("reset", stubOpenclReset())
    ON("list", list())
    ON("default", print_name("", NULL); puts(""))
    ON("report", CHECK(stubOpenclReport(0, print_candidate, NULL)))
    ON("plan", CHECK(stubOpenclReport(STUB_OPENCL_REPORT_PLAN, print_candidate, NULL)))
    ON("loaded", loaded(a))
    ON("mv", CHECK(rename(a, b)))
    ON("cp", copy(a, b, "wb"))
    ON("patch", copy(a, b, "r+b"))
    ON("context", make_context(a ? atoi(a) : 0))
    ON("ask", ask())
    ON("open", adders[adder_count++] = adder_open())
    ON("run", run())
    ON("close", close_all())
    check(-1, verb);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char word[4096];
        snprintf(word, sizeof word, "%s", argv[i]);
        act(word);
        fflush(stdout);
    }
    return 0;
}
