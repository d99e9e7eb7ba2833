//! Gives the loader less to do on Linux, where it would take a quarter of the time of rendering a small chart.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, wanted| var(name).is_ok_and(|value| value == wanted);
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        // At a fixed address, as Helm's is, some 35,000 pointers need no patching.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder built in, libgcc_s is not loaded.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
