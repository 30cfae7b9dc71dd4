//! A checkout across two services.

pub mod checkout;
pub mod orders;
pub mod stock;

// A busy service spends a sixth less CPU with it than with glibc's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
