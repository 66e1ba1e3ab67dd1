//! Stand-ins for the clouds.

mod account;

pub use account::{Account, Call, Conditions, Fault, Resource, Strike, python_program};
