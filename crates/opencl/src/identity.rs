//! What makes machine code for one device unfit for another.
//!
//! Stored binaries are filed under this hash, and are shipped to other machines. So it holds nothing
//! that differs between two machines of one model (a UUID, a PCI address, the amount of memory), nor
//! between two runs (the clock). Any change here makes every stored binary stop matching.

use std::sync::OnceLock;

use clstub_api::types::*;
use clstub_store::{Digest, Hasher};

use crate::platform::Platform;
use crate::query::c_text;

/// Variables whose words a driver adds to the build options.
pub const OPTION_VARIABLES: [&str; 10] = [
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "AMD_OCL_LINK_OPTIONS",
    "AMD_OCL_LINK_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "CLOVER_EXTRA_LINK_OPTIONS",
    "IGC_ExtraOCLOptions",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
];

/// The other variables that change a driver's code. Only those that are set count, so a name can be
/// added without harm to stored binaries.
const CODE_VARIABLES: [&str; 11] = [
    "CL_CONFIG_CPU_RT_LOOP_UNROLL_FACTOR",
    "CL_CONFIG_CPU_TARGET_ARCH",
    "CL_CONFIG_CPU_VECTORIZER_MODE",
    "CL_CONFIG_USE_FAST_RELAXED_MATH",
    "CL_CONFIG_USE_VECTORIZER",
    "OCLGRIND_INTERACTIVE",
    "OverrideDefaultFP64Settings",
    "POCL_KERNELLIB_NAME",
    "POCL_LLVM_CPU_NAME",
    "POCL_WORK_GROUP_METHOD",
    "RUSTICL_FEATURES",
];

/// A word in a platform's name or version, and how that driver's [`CODE_VARIABLES`] start.
const READERS: [(&str, &[&str]); 7] = [
    ("amd", &[]),
    ("clover", &[]),
    ("intel", &["CL_CONFIG_", "Override"]),
    ("nvidia", &[]),
    ("oclgrind", &["OCLGRIND_"]),
    ("pocl", &["POCL_"]),
    ("rusticl", &["RUSTICL_"]),
];

const DESCRIPTION: [cl_device_info; 9] = [
    CL_DEVICE_VENDOR,
    CL_DEVICE_VENDOR_ID,
    CL_DEVICE_VERSION,
    CL_DEVICE_OPENCL_C_VERSION,
    CL_DRIVER_VERSION,
    CL_DEVICE_PROFILE,
    CL_DEVICE_ADDRESS_BITS,
    CL_DEVICE_ENDIAN_LITTLE,
    CL_DEVICE_IMAGE_SUPPORT,
];

/// Limits that are fixed in a GPU's silicon. Those of a CPU device follow the machine and the
/// container instead, and do not bear on its code.
const LIMITS: [cl_device_info; 12] = [
    CL_DEVICE_MAX_COMPUTE_UNITS,
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
    CL_DEVICE_MAX_WORK_ITEM_SIZES,
    CL_DEVICE_LOCAL_MEM_SIZE,
    CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
    CL_DEVICE_MEM_BASE_ADDR_ALIGN,
    CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_MAX_CONSTANT_ARGS,
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_SINGLE_FP_CONFIG,
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
];

/// An extension, and a query of it that gives the GPU's architecture.
const ARCHITECTURES: [(&str, cl_device_info); 5] = [
    ("cl_nv_device_attribute_query", 0x4000), // CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV
    ("cl_nv_device_attribute_query", 0x4001), // CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV
    ("cl_amd_device_attribute_query", 0x404A), // CL_DEVICE_GFXIP_MAJOR_AMD
    ("cl_amd_device_attribute_query", 0x404B), // CL_DEVICE_GFXIP_MINOR_AMD
    ("cl_intel_device_attribute_query", 0x4250), // CL_DEVICE_IP_VERSION_INTEL
];

/// Where Linux names the GPU of a phone or a board, or the chip that it is part of.
const CHIP_FILES: [&str; 3] = [
    "/sys/class/kgsl/kgsl-3d0/gpu_model",
    "/sys/class/misc/mali0/device/gpuinfo",
    "/sys/devices/soc0/soc_id",
];

/// `ask` gives the bytes of a device's property, or `None` if the driver refuses the query.
pub fn of(platform: &Platform, ask: &dyn Fn(cl_device_info) -> Option<Vec<u8>>) -> Digest {
    let mut hasher = Hasher::default();
    let texts =
        [CL_PLATFORM_NAME, CL_PLATFORM_VERSION].map(|name| platform.text(name).unwrap_or_default());
    for text in &texts {
        hasher.bytes(text.as_bytes());
    }
    add_device(&mut hasher, ask, chip);
    let is_read = |name: &&str| may_read(&texts.concat(), name);
    for name in OPTION_VARIABLES
        .into_iter()
        .chain(CODE_VARIABLES.into_iter().filter(is_read))
    {
        if let Some(value) = std::env::var_os(name) {
            hasher
                .bytes(name.as_bytes())
                .bytes(value.as_encoded_bytes());
        }
    }
    hasher.finish()
}

/// Whether the driver of a `platform` may read `variable`. One that we do not know may read any.
fn may_read(platform: &str, variable: &str) -> bool {
    let platform = platform.to_lowercase();
    let mut readers = READERS
        .iter()
        .filter(|(word, _)| platform.contains(word))
        .peekable();
    readers.peek().is_none()
        || readers.any(|(_, starts)| starts.iter().any(|it| variable.starts_with(it)))
}

fn add_device(
    hasher: &mut Hasher,
    ask: &dyn Fn(cl_device_info) -> Option<Vec<u8>>,
    chip: fn() -> Digest,
) {
    let ask = |name| ask(name).unwrap_or_default();
    let [name, extensions] = [CL_DEVICE_NAME, CL_DEVICE_EXTENSIONS].map(|name| c_text(&ask(name)));
    hasher.bytes(name.as_bytes()).bytes(extensions.as_bytes());
    for property in DESCRIPTION {
        hasher.bytes(&ask(property));
    }
    let kind = ask(CL_DEVICE_TYPE)
        .try_into()
        .map_or(0, cl_device_type::from_ne_bytes);
    if kind & !CL_DEVICE_TYPE_DEFAULT == CL_DEVICE_TYPE_CPU {
        hasher.digest(instruction_sets());
        return;
    }
    let offered = ARCHITECTURES
        .into_iter()
        .filter(|(extension, _)| extensions.contains(extension));
    for property in LIMITS.into_iter().chain(offered.map(|(_, query)| query)) {
        hasher.bytes(&ask(property));
    }
    // Some Adrenos are called just "QUALCOMM", and two generations may have the same limits.
    if !name.contains(|character: char| character.is_ascii_digit()) {
        hasher.digest(chip());
    }
}

/// What the system says that this machine's chip is. On a PC it says nothing.
fn chip() -> Digest {
    static CHIP: OnceLock<Digest> = OnceLock::new();
    *CHIP.get_or_init(|| {
        let mut hasher = Hasher::default();
        for file in CHIP_FILES {
            hasher.bytes(&std::fs::read(file).unwrap_or_default());
        }
        // Some phones keep apps from those files.
        #[cfg(target_os = "android")]
        for name in [c"ro.soc.model", c"ro.board.platform"] {
            unsafe extern "C" {
                fn __system_property_get(name: *const c_char, value: *mut [u8; 92]) -> i32;
            }
            let mut value = [0; 92];
            // SAFETY: the buffer has bionic's PROP_VALUE_MAX bytes.
            unsafe { __system_property_get(name.as_ptr(), &raw mut value) };
            hasher.bytes(&value);
        }
        hasher.finish()
    })
}

/// The instruction sets of this processor. CPU drivers compile for them, and do not all say so.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fn instruction_sets() -> Digest {
    macro_rules! detected {
        ($($feature:tt)*) => { [$(u8::from(std::arch::is_x86_feature_detected!($feature))),*] };
    }
    Digest::of(&detected!(
        "sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt" "movbe" "bmi1" "bmi2" "tbm"
        "adx" "f16c" "fma" "gfni" "avx" "avx2" "avxvnni" "avx512f" "avx512cd" "avx512bw"
        "avx512dq" "avx512vl" "avx512ifma" "avx512vbmi" "avx512vbmi2" "avx512vnni"
        "avx512bitalg" "avx512vpopcntdq" "avx512bf16" "avx512fp16"
    ))
}

/// The instruction sets of this processor, as the kernel gives them.
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
fn instruction_sets() -> Digest {
    let mut hasher = Hasher::default();
    hasher.bytes(std::env::consts::ARCH.as_bytes());
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        use std::ffi::c_ulong;
        const AT_HWCAP: c_ulong = 16;
        const AT_HWCAP2: c_ulong = 26;
        unsafe extern "C" {
            safe fn getauxval(name: c_ulong) -> c_ulong;
        }
        for name in [AT_HWCAP, AT_HWCAP2] {
            hasher.bytes(&getauxval(name).to_le_bytes());
        }
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A GPU that answers as an Adreno with a vague name does, but for `changes`.
    fn gpu(changes: &[(cl_device_info, &[u8])], chip: fn() -> Digest) -> Digest {
        let usual: [(_, &[u8]); 4] = [
            (CL_DEVICE_NAME, b"QUALCOMM \0"),
            (CL_DEVICE_VERSION, b"OpenCL 3.0 \0"),
            (CL_DEVICE_TYPE, &CL_DEVICE_TYPE_GPU.to_ne_bytes()),
            (CL_DEVICE_MAX_COMPUTE_UNITS, &[6, 0, 0, 0]),
        ];
        let ask = |name| {
            let answer = changes
                .iter()
                .chain(&usual)
                .find(|(known, _)| *known == name);
            answer.map(|(_, bytes)| bytes.to_vec())
        };
        let mut hasher = Hasher::default();
        add_device(&mut hasher, &ask, chip);
        hasher.finish()
    }

    fn one_chip() -> Digest {
        Digest::of(b"Adreno740v2")
    }

    fn another_chip() -> Digest {
        Digest::of(b"Adreno750v2")
    }

    #[test]
    fn gpus_with_one_vague_name_differ_by_their_limits_or_their_chip() {
        let usual = gpu(&[], one_chip);
        assert_ne!(usual, gpu(&[], another_chip));
        assert_ne!(
            usual,
            gpu(&[(CL_DEVICE_MAX_COMPUTE_UNITS, &[12, 0, 0, 0])], one_chip)
        );
        assert_ne!(
            usual,
            gpu(&[(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, &[1])], one_chip)
        );
        let intel = (
            CL_DEVICE_EXTENSIONS,
            &b"cl_intel_device_attribute_query"[..],
        );
        let generation = |version| gpu(&[intel, (0x4250, &[version])], one_chip);
        assert_ne!(generation(11), generation(12));
    }

    #[test]
    fn one_model_is_the_same_on_every_machine() {
        for name in [
            CL_DEVICE_GLOBAL_MEM_SIZE,
            CL_DEVICE_MAX_CLOCK_FREQUENCY,
            CL_DEVICE_UUID_KHR,
        ] {
            assert_eq!(gpu(&[(name, &[1])], one_chip), gpu(&[], one_chip));
        }
        let exact = [(CL_DEVICE_NAME, &b"NVIDIA H100"[..])];
        assert_eq!(gpu(&exact, one_chip), gpu(&exact, another_chip));
        let cpu = (CL_DEVICE_TYPE, &CL_DEVICE_TYPE_CPU.to_ne_bytes()[..]);
        let cores = |count| gpu(&[cpu, (CL_DEVICE_MAX_COMPUTE_UNITS, &[count])], one_chip);
        assert_eq!(cores(2), cores(64));
    }

    #[test]
    fn a_variable_counts_for_its_own_driver_and_for_unknown_ones() {
        let platforms = ["OpenCL 3.0 PoCL 3.1", "Oclgrind", "NVIDIA CUDA", "QUALCOMM"];
        let readers = platforms.map(|it| may_read(it, "POCL_LLVM_CPU_NAME"));
        assert_eq!(readers, [true, false, false, true]);
        for variable in CODE_VARIABLES {
            assert!(
                READERS.iter().any(|(word, _)| may_read(word, variable)),
                "{variable}"
            );
        }
    }

    #[test]
    fn the_hash_that_stored_binaries_are_filed_under_does_not_change() {
        assert_eq!(gpu(&[], one_chip).short(), "f31786463704");
    }
}
