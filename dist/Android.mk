# For ndk-build: the module OpenCL, from the library that cargo has built. See docs/android.md.
#
#   CLSTUB_SHARED          true for libOpenCL.so; by default the module is static
#   CLSTUB_LAYERS          cache, trace or both, for the shared modules clstub_cache and clstub_trace
#   CLSTUB_TARGET_DIR      cargo's target folder, if it is not the usual one
#   CLSTUB_OPENCL_HEADERS  the folder that holds CL/cl.h, if your module does not bring it

clstub_including_path := $(LOCAL_PATH)
LOCAL_PATH := $(call my-dir)

clstub_target_arm64-v8a := aarch64-linux-android
clstub_target_armeabi-v7a := armv7-linux-androideabi
clstub_target_x86 := i686-linux-android
clstub_target_x86_64 := x86_64-linux-android
clstub_target := $(or $(clstub_target_$(TARGET_ARCH_ABI)),$(error clstub does not support $(TARGET_ARCH_ABI)))
clstub_built := $(abspath $(or $(CLSTUB_TARGET_DIR),$(LOCAL_PATH)/../target))/$(clstub_target)/release

ifeq ($(wildcard $(clstub_built)/libOpenCL.a),)
$(error $(clstub_built) has no library. Run: cargo build --release --target $(clstub_target))
endif

include $(CLEAR_VARS)
LOCAL_MODULE := OpenCL
LOCAL_EXPORT_C_INCLUDES := $(LOCAL_PATH)/../include $(CLSTUB_OPENCL_HEADERS)
# Never both: ndk-build would put the shared one into the app, where it hides the vendor's.
ifeq ($(CLSTUB_SHARED),true)
LOCAL_SRC_FILES := $(clstub_built)/libOpenCL.so
include $(PREBUILT_SHARED_LIBRARY)
else
LOCAL_SRC_FILES := $(clstub_built)/libOpenCL.a
LOCAL_EXPORT_LDLIBS := -ldl -llog
include $(PREBUILT_STATIC_LIBRARY)
endif

define clstub_layer
include $$(CLEAR_VARS)
LOCAL_MODULE := clstub_$(1)
LOCAL_SRC_FILES := $$(clstub_built)/libclstub_$(1).so
include $$(PREBUILT_SHARED_LIBRARY)
endef
$(foreach layer,$(CLSTUB_LAYERS),$(eval $(call clstub_layer,$(layer))))

LOCAL_PATH := $(clstub_including_path)
