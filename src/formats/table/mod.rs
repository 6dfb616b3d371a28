//! Turns CSV, Markdown, JSON, JSON Lines or a folder of them into named columns.

pub mod json;
pub mod label;
pub mod layout;
mod named;
pub mod rows;
pub mod sheets;

pub use named::Table;
