//! Progress through long work. It shows on a terminal only.

use std::time::Duration;

pub use indicatif::ProgressBar;
use indicatif::{ProgressFinish, ProgressStyle};

/// A bar for `count` files, whose message is the latest to start.
pub fn files(count: usize) -> ProgressBar {
    let bar = bar(count as u64, "{bar:30} {pos}/{len} files, {elapsed} {wide_msg}");
    // One file can take minutes.
    bar.enable_steady_tick(Duration::from_secs(1));
    bar
}

/// A bar for work of unequal parts, which `total` weighs. Its message is the latest to start.
pub fn work(total: u64) -> ProgressBar {
    let bar = bar(total, "{bar:30} {percent}%, about {eta} left {wide_msg}");
    bar.enable_steady_tick(Duration::from_secs(1));
    bar
}

/// A bar for `total` bytes of MIR.
pub fn bytes(total: u64) -> ProgressBar {
    bar(total, "{wide_bar} {percent}% of {total_bytes} of MIR, {eta} left")
}

fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
