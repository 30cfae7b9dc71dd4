//! The Rust examples of this release's manual, as doc tests.

#[cfg(doctest)]
#[doc = include_str!("frozen/docs/services.md")]
struct Services;

#[cfg(doctest)]
#[doc = include_str!("frozen/docs/compensations.md")]
struct Compensations;

#[cfg(doctest)]
#[doc = include_str!("frozen/docs/integrating.md")]
struct Integrating;

#[cfg(doctest)]
#[doc = include_str!("frozen/docs/testing.md")]
struct Testing;
