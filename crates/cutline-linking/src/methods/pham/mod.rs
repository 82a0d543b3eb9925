//! The EM of Pham, Moens and Tuytelaars, "Cross-Media Alignment of Names and Faces". Equation numbers are the paper's.

mod em;
mod likelihood;
mod options;
mod tables;
#[cfg(test)]
mod tests;

pub use self::{
    em::Pham,
    options::{Conditional, Initialization, Scheme, Update},
    tables::{ConditionalTables, SchemeLink, TableCell},
};
