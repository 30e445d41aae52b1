/* Linked in, this lets the x86-64 Android build run on glibc, under the rules of Android's linker.
 * The phone's /vendor, /system and /data are in the folder PHONE, and logcat is standard output.
 *
 * A library is in the program's namespace or in the vendor's, "sphal", and one file can be loaded
 * in both. PROCESS says what the program's namespace allows:
 *
 *   app      /data, and the vendor's libraries in the list PUBLIC, by name or by path
 *   child    /data and /system, and so libvndksupport.so; a program that an app starts
 *   open     any path, though names are not sought in /vendor
 *   shell    any path, and names are sought in /vendor; a program under `adb shell`
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum space { OWN, SPHAL };

/* glibc loads a file only once, so each library is loaded from a copy in memory. */
static struct library {
    enum space space;
    char path[PATH_MAX], copy[32];
} libraries[32];
static int library_count;

static __thread char message[2 * PATH_MAX];
static __thread int failed;

static int starts(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

static int is_process(const char *kind) {
    return !strcmp(getenv("PROCESS"), kind);
}

/* /system/vendor is a link to /vendor. */
static const char *resolved(const char *path) {
    return starts(path, "/system/vendor/") ? path + strlen("/system") : path;
}

static const char *on_host(const char *path) {
    static __thread char host[2 * PATH_MAX];
    if (!starts(path, "/vendor/") && !starts(path, "/system/") && !starts(path, "/data/"))
        return path;
    snprintf(host, sizeof host, "%s%s", getenv("PHONE"), resolved(path));
    return host;
}

int stat(const char *path, struct stat *status) {
    return REAL(stat)(on_host(path), status);
}

/* Nothing under test creates a file, so there is no mode. */
int open(const char *path, int flags, ...) {
    return REAL(open)(on_host(path), flags, 0);
}

DIR *opendir(const char *path) {
    return REAL(opendir)(on_host(path));
}

static struct library *library_at(const void *address, Dl_info *info) {
    if (!REAL(dladdr)(address, info))
        info->dli_fname = NULL;
    for (int i = 0; info->dli_fname && i < library_count; i++)
        if (!strcmp(libraries[i].copy, info->dli_fname))
            return &libraries[i];
    return NULL;
}

int dladdr(const void *address, Dl_info *info) {
    struct library *library = library_at(address, info);
    if (library)
        info->dli_fname = library->path;
    return info->dli_fname != NULL;
}

static void *fail(const char *name, const char *reason) {
    snprintf(message, sizeof message, "dlopen failed: library \"%s\" %s", name, reason);
    failed = 1;
    return NULL;
}

/* glibc would crash on a file that is cut short. */
static int is_whole(int file) {
    Elf64_Ehdr header;
    char last;
    return pread(file, &header, sizeof header, 0) == sizeof header &&
           pread(file, &last, 1, header.e_shoff + header.e_shnum * header.e_shentsize - 1) == 1;
}

static void *load(enum space space, const char *path, int flags) {
    struct library *it = libraries;
    while (it < libraries + library_count && (it->space != space || strcmp(it->path, path)))
        it++;
    if (it < libraries + library_count)
        return REAL(dlopen)(it->copy, flags);
    if (flags & RTLD_NOLOAD)
        return fail(path, "wasn't loaded and RTLD_NOLOAD prevented it");
    int file = open(path, O_RDONLY);
    if (!is_whole(file))
        return close(file), fail(path, "has invalid shdr offset/size");
    int copy = memfd_create("library", 0);
    while (sendfile(copy, file, NULL, 1 << 20) > 0) {
    }
    close(file);
    library_count++;
    it->space = space;
    snprintf(it->path, sizeof it->path, "%s", path);
    snprintf(it->copy, sizeof it->copy, "/proc/self/fd/%d", copy);
    /* A lookup clears the last error. */
    char *(*reason)(void) = REAL(dlerror);
    void *handle = REAL(dlopen)(it->copy, flags);
    return handle ? handle : fail(path, reason());
}

static int exists(const char *path) {
    return !access(on_host(path), F_OK);
}

static int is_public(const char *name) {
    const char *found = strstr(getenv("PUBLIC"), basename(name));
    return is_process("app") && found;
}

static int may_open(enum space space, const char *path) {
    if (space == SPHAL)
        return starts(path, "/vendor/");
    return starts(path, "/data/") || is_process("open") || is_process("shell") ||
           (is_process("child") && starts(path, "/system/"));
}

static void *open_in(enum space space, const char *name, int flags) {
    static const char *const folders[] = {"/data/app/lib", "/system/lib64", "/vendor/lib64",
                                          "/vendor/lib64/egl"};
    /* The program and the libraries that it is linked to. */
    void *linked = space == OWN ? REAL(dlopen)(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (linked)
        return linked;
    int is_path = strchr(name, '/') != NULL;
    if (is_path && exists(name) && may_open(space, resolved(name)))
        return load(space, resolved(name), flags);
    for (size_t i = 0; !is_path && i < sizeof folders / sizeof *folders; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folders[i], name);
        int is_sought = !(space == OWN && is_process("open") && starts(path, "/vendor/"));
        if (is_sought && may_open(space, path) && exists(path))
            return load(space, path, flags);
    }
    if (space == OWN && is_public(name))
        return open_in(SPHAL, name, flags);
    if (!is_path || !exists(name))
        return fail(name, "not found");
    return fail(name, "needed or dlopened by \"app\" is not accessible for the namespace \"app\"");
}

void *dlopen(const char *name, int flags) {
    Dl_info info;
    struct library *caller = library_at(__builtin_return_address(0), &info);
    return open_in(caller ? caller->space : OWN, name, flags);
}

/* What android_load_sphal_library of libvndksupport.so stands for. */
void *open_in_sphal(const char *name, int flags) {
    return open_in(SPHAL, name, flags);
}

char *dlerror(void) {
    char *result = failed ? message : NULL;
    failed = 0;
    return result;
}

/* The NDK links this into each library. */
int __cxa_atexit(void (*function)(void), void *argument, void *library);
int atexit(void (*function)(void)) {
    return __cxa_atexit(function, NULL, NULL);
}

int *__errno(void) {
    return &errno;
}

/* glibc has another function of this name, which returns a string. */
int posix_strerror_r(int code, char *text, size_t size) __asm__("strerror_r");
int posix_strerror_r(int code, char *text, size_t size) {
    snprintf(text, size, "%s", strerror(code));
    return 0;
}

int __android_log_write(int priority, const char *tag, const char *text) {
    return printf("logcat %d %s: %s\n", priority, tag, text);
}
