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
    /// Up to `top`. A removed item leaves a blank.
    stack: Vec<Option<T>>,
    top: usize,
    /// Each item's height in the stack, from 1; or 0.
    heights: Vec<u32>,
}

impl<T> Default for Worklist<T> {
    fn default() -> Self {
        Self { stack: Vec::new(), top: 0, heights: Vec::new() }
    }
}

impl<T: Numbered> Worklist<T> {
    /// Makes room for the items that are numbered below `capacity`.
    pub fn reserve(&mut self, capacity: usize) {
        self.stack.resize(self.stack.len().max(self.top + capacity + 1), None);
        self.heights.resize(self.heights.len().max(capacity), 0);
    }

    /// Pushes `items`, and returns their count. None may be a member, and there must be room for all.
    #[inline(never)]
    pub fn push_new(&mut self, items: impl Iterator<Item = T>) -> usize {
        let (stack, heights, mut top) = (&mut self.stack[..], &mut self.heights[..], self.top);
        for item in items {
            stack[top] = Some(item);
            top += 1;
            heights[item.number()] = top as u32;
        }
        top - std::mem::replace(&mut self.top, top)
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        match (self.heights.get_mut(item.number()), self.stack.get_mut(self.top)) {
            (Some(1..), _) => {}
            (Some(height), Some(place)) => {
                self.top += 1;
                (*height, *place) = (self.top as u32, Some(item));
            }
            _ => self.grow_and_push(item),
        }
    }

    #[cold]
    #[inline(never)]
    fn grow_and_push(&mut self, item: T) {
        self.heights.resize(self.heights.len().max(item.number() * 3 / 2 + 16), 0);
        self.stack.resize(self.stack.len().max(self.top * 3 / 2 + 16), None);
        self.push(item);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.pop_until(Some)
    }

    /// Pops items until `wanted` makes something of one.
    #[inline(always)]
    pub fn pop_until<U>(&mut self, mut wanted: impl FnMut(T) -> Option<U>) -> Option<U> {
        let (mut stack, heights) = (&self.stack[..self.top], &mut self.heights[..]);
        let mut found = None;
        while found.is_none()
            && let [rest @ .., last] = stack
        {
            stack = rest;
            if let Some(item) = *last {
                heights[item.number()] = 0;
                found = wanted(item);
            }
        }
        self.top = stack.len();
        found
    }

    /// Its members, from the bottom.
    pub fn items(&self) -> impl Iterator<Item = T> {
        self.stack[..self.top].iter().flatten().copied()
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
