//! The GlobalISel combiner's driver, and the interface that rules are written against.
