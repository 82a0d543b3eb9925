//! The methods from the literature, and the options that select and configure a method.

mod berg;
mod dataset;
mod guillaumin;
mod method;
mod option_enum;
mod options;
mod pham;
#[cfg(test)]
mod test_support;
mod validation;

pub use self::{
    dataset::{Alignments, Dataset},
    guillaumin::{FaceSearch, GraphKind, SearchMethod},
    method::{Method, PublishedMethod},
    option_enum::OptionEnum,
    options::{MethodName, MethodOptions},
    pham::{Conditional, ConditionalTables, Initialization, Scheme, SchemeLink, TableCell, Update},
};
