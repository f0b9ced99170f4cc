//! A stack that holds each item once.

use gisel_mir::{Inst, Reg};

/// An item with a small number.
pub(crate) trait Numbered: Copy {
    fn number(self) -> usize;
}

impl Numbered for Inst {
    #[inline]
    fn number(self) -> usize {
        self.index()
    }
}

impl Numbered for Reg {
    #[inline]
    fn number(self) -> usize {
        self.index()
    }
}

/// Pushing a member does nothing: it keeps its old place. One that has left goes on top again.
pub(crate) struct Worklist<T> {
    /// A removed item leaves a blank.
    stack: Vec<Option<T>>,
    /// Each item's height in the stack, from 1; or 0.
    heights: Vec<u32>,
}

impl<T> Default for Worklist<T> {
    fn default() -> Self {
        Self { stack: Vec::new(), heights: Vec::new() }
    }
}

impl<T: Numbered> Worklist<T> {
    /// Makes sure that it need not grow for items numbered below `capacity`.
    pub fn reserve(&mut self, capacity: usize) {
        self.stack.reserve(capacity);
        self.heights.resize(capacity.max(self.heights.len()), 0);
    }

    /// Pushes `item`, which is not a member and has room, if `is_wanted`. This takes no branch, which
    /// the processor could not foresee.
    #[inline(always)]
    pub fn push_new_if(&mut self, item: T, is_wanted: bool) {
        let height = self.stack.len() + usize::from(is_wanted);
        self.heights[item.number()] = height as u32 * u32::from(is_wanted);
        self.stack.push(Some(item));
        self.stack.truncate(height.min(self.stack.len()));
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        match self.heights.get_mut(item.number()) {
            Some(height @ 0) => {
                *height = self.stack.len() as u32 + 1;
                self.stack.push(Some(item));
            }
            Some(_) => {}
            None => self.grow_and_push(item),
        }
    }

    #[cold]
    #[inline(never)]
    fn grow_and_push(&mut self, item: T) {
        self.heights.resize(item.number() * 3 / 2 + 16, 0);
        self.push(item);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        loop {
            if let Some(item) = self.stack.pop()? {
                self.heights[item.number()] = 0;
                return Some(item);
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, item: T) {
        if let Some(height @ 1..) = self.heights.get_mut(item.number()) {
            self.stack[std::mem::take(height) as usize - 1] = None;
        }
    }

    pub fn clear(&mut self) {
        while self.pop().is_some() {}
    }
}
