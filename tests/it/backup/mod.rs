//! `cutline backup` and `cutline restore`, and archives in earlier formats.

mod create;
mod dump;
mod restore;
mod sample;
mod upgrade;
