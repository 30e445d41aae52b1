/* Android's libvndksupport.so, over bionic.c. */
void *open_in_sphal(const char *name, int flags);

void *android_load_sphal_library(const char *name, int flags) {
    return open_in_sphal(name, flags);
}
