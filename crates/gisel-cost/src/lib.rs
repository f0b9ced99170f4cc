//! Turns a combiner's counted work into the instructions that LLVM would execute.
//!
//! A prediction is a sum of counts times prices. `gisel-lab calibrate` makes the table of prices,
//! and docs/cost-model.md gives the method.

mod bill;
mod breakdown;
pub mod calibration;
mod model;
mod prices;
mod shape;
mod term;
mod work;
mod worklist_table;

pub use bill::Bill;
pub use breakdown::{Breakdown, Difference, Leftovers, RuleCost};
pub use model::{CostModel, Prediction};
pub use work::PassWork;
