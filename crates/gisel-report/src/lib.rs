//! How results are shown, whatever they are about: a [`Document`] as text, Markdown or a page, and
//! the statistics of [`noise`].

mod document;
mod html;
mod markdown;
pub mod noise;
mod plot;
pub mod progress;
pub mod table;
mod terminal;

pub use document::Document;
pub use plot::{Bar, Line, Plot, Point};
