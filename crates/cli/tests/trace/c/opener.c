/* Opens the loader that its argument names, and counts the platforms. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *loader = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*get_platforms)(unsigned, void *, unsigned *) = dlsym(loader, "clGetPlatformIDs");
    unsigned count = 0;
    if (!loader || get_platforms(0, NULL, &count))
        return 1;
    printf("%u\n", count);
    return dlclose(loader);
}
