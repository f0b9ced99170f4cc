//! Progress through files that child programs work on. It shows on a terminal only.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for `count` files, whose message is the latest to start.
pub(crate) fn files(count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files, {elapsed} {wide_msg}");
    let bar = ProgressBar::new(count as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    // One file can take minutes.
    bar.enable_steady_tick(Duration::from_secs(1));
    bar
}
