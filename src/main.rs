//! The program's entry point. It holds the unsafe code, which concerns the process as a whole.

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks_to_the_system();
    caldav_mcp::run_program(wipe_secrets)
}

/// Fixes the size from which glibc maps a block on its own, and unmaps it when it is freed.
///
/// Unless that threshold is set, glibc raises it to the largest block that was freed, and then
/// keeps the memory of each large reply in the heap of the thread that read it. See mallopt(3).
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
fn return_large_blocks_to_the_system() {
    use std::ffi::c_int;
    const M_MMAP_THRESHOLD: c_int = -3;
    // SAFETY: this is its signature in malloc.h, and it takes no pointer.
    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
}

/// Overwrites each secret in the environment, and then removes its variable.
///
/// `remove_var` alone would leave the value in the block that `/proc/self/environ` and `ps e` show.
#[expect(unsafe_code)]
fn wipe_secrets(names: &[&str]) {
    for name in names {
        // SAFETY: `run_program` calls this before any other thread exists. `getenv` gets a C string, and
        // gives null or a C string in the process's own writable environment, which is overwritten
        // only up to its terminator.
        unsafe {
            #[cfg(unix)]
            {
                use std::ffi::{CStr, c_char};
                unsafe extern "C" {
                    fn getenv(name: *const c_char) -> *mut c_char;
                }
                let value = getenv(format!("{name}\0").as_ptr().cast());
                if !value.is_null() {
                    value.write_bytes(0, CStr::from_ptr(value).count_bytes());
                }
            }
            std::env::remove_var(name);
        }
    }
}
