//! Timing that knows its own noise. Every wall-clock comparison that the lab prints comes from here.
//!
//! ```
//! use gisel_report::noise::{Difference, Samples, Conclusion};
//!
//! let samples = Samples { old: vec![10.0, 10.2, 9.9, 10.1], new: vec![11.0, 11.3, 10.9, 11.1] };
//! assert_eq!(Difference::of(&[samples]).verdict(), Conclusion::Slower);
//! ```

mod difference;
mod estimate;
mod race;

pub use difference::{Conclusion, Difference};
pub use estimate::{CONFIDENCE, Estimate, Samples};
pub use race::{LANES, Race, Side, lanes_in_turn, timed};
