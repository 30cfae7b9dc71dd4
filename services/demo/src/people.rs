//! Who may use an example system's console, besides `admin`.

use amends_core::wire::console::{Person, Role};

/// The one who works the stories' cases.
pub const ON_CALL: &str = "on-call";
const PEOPLE: [(&str, Role); 3] = [(ON_CALL, Role::Approver), ("sales", Role::Operator), ("auditor", Role::Viewer)];

/// The console's file. `secret` is the token of `admin`, and the others are made from it.
pub fn console_file(secret: &str) -> String {
    PEOPLE
        .map(|(name, role)| amends_cli::entry(&Person { name: name.to_owned(), role }, &token(secret, name)))
        .join("\n")
}

/// The token of the named person.
pub fn token(secret: &str, name: &str) -> String {
    if name == "admin" { secret.to_owned() } else { format!("{name}-{secret}") }
}
