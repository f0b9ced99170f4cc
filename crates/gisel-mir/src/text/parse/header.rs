//! Reads the keys around the body, and prepares their text for printing.

use std::borrow::Cow;
use std::ops::Range;

use gisel_ir::InputError;
use rustc_hash::FxHashSet;

use super::cursor::is_name_byte;
use super::yaml::{self, Item, Key};
use super::{Cursor, Parser, Result, spelling};
use crate::text::header::Hole;
use crate::{StackObject, StackSlot};

/// LLVM starts a new line in a `{ }` map once it is past this column.
const WRAP_COLUMN: usize = 70;

/// A list's item as it will be printed.
type Fields<'a> = Vec<(&'a str, Value<'a>)>;

enum Value<'a> {
    Text(Cow<'a, str>),
    /// A hole, and the width of what it holds now.
    Hole(Hole, usize),
}

impl<'a> Parser<'a> {
    pub(super) fn document(&mut self, text: &'a str) -> Result<()> {
        let mut keys = Vec::with_capacity(40);
        yaml::keys(text).try_for_each(|key| key.map(|key| keys.push(key)))?;
        let mut names = FxHashSet::with_capacity_and_hasher(keys.len(), Default::default());
        if let Some(key) = keys.iter().find(|key| !names.insert(key.name)) {
            let message = format!("`{}:` appears twice; is a `---` line missing?", key.name);
            return Err(InputError::new(key.whole.start, message));
        }
        let find = |name| keys.iter().find(|key| key.name == name);
        let name = find("name").ok_or_else(super::no_name)?.scalar(text)?;
        self.function.header.name = name.unquoted().into_owned();
        let is_set = |name| find(name).map_or(Ok(false), |key| key.scalar(text)?.boolean());
        self.function.header.failed_isel = is_set("failedISel")?;
        self.function.header.is_legalized = is_set("legalized")?;
        self.function.header.tracks_liveness = is_set("tracksRegLiveness")?;

        let body = find("body").map_or(Ok(0..0), |key| key.block(text))?;
        self.declare_blocks(text, body.clone())?;
        if let Some(key) = find("registers") {
            let rest =
                Key { value_start: self.printed_registers(text, key.value()), ..key.clone() };
            rest.for_each_item(text, |item| self.declare_register(text, item))?;
        }
        let mut fixed_stack = self.declare_stack(text, find("fixedStack"), true)?;
        let printed = find("stack").and_then(|key| self.printed_stack(text, key.value()));
        let mut stack =
            self.declare_stack(text, find("stack").filter(|_| printed.is_none()), false)?;
        self.cursor = Cursor::new(text, body);
        self.body()?;

        let length = |name| find(name).map_or(0, |key| key.whole.len());
        self.function.header.text.reserve(text.len() + 64 - length("body") - length("registers"));
        self.function.header.text.extend(["name:            ", name.raw, "\n"]);
        for key in &keys {
            match key.name {
                "name" | "body" => {}
                "registers" => self.add_hole(Hole::Registers),
                "fixedStack" => self.add_list(key, std::mem::take(&mut fixed_stack)),
                "stack" => match &printed {
                    Some(holes) => self.add_printed(text, key, holes),
                    None => self.add_list(key, std::mem::take(&mut stack)),
                },
                "callSites" | "calledGlobals" => {
                    let calls = self.calls(text, key)?;
                    self.add_list(key, calls);
                }
                _ => self.add_verbatim(text, key)?,
            }
        }
        if find("body").is_some() {
            self.add_hole(Hole::Body);
        }
        Ok(())
    }

    fn declare_register(&mut self, text: &'a str, item: &Item<'a>) -> Result<()> {
        let (id, class) = (item.require("id")?, item.require("class")?);
        let known = self.function.reg_capacity();
        let reg = self.numbered_reg(id.parse("a register's number")?);
        if reg.index() < known {
            return Err(InputError::new(id.offset, "this register is already listed"));
        }
        self.constrain(reg, &class.unquoted(), class.offset)?;
        if let Some(preferred) = item.get("preferred-register").filter(|value| value.raw.len() > 2)
        {
            let range = preferred.offset..preferred.offset + preferred.raw.len();
            // A virtual register's number may change, and a preference is only a hint.
            if !preferred.raw.contains('%') {
                self.function.header.preferred_regs.push((reg, text[range].to_owned()));
            }
        }
        Ok(())
    }

    fn declare_stack(
        &mut self,
        text: &'a str,
        key: Option<&Key<'a>>,
        is_fixed: bool,
    ) -> Result<Vec<Fields<'a>>> {
        let mut items = Vec::new();
        if let Some(key) = key {
            key.for_each_item(text, |item| {
                items.push(item.clone());
                Ok(())
            })?;
        }
        // LLVM numbers fixed objects downwards as it reads them, and prints them upwards.
        if is_fixed {
            items.reverse();
        }
        let declare = |(id, item)| self.declare_stack_object(id, item, is_fixed);
        items.iter().enumerate().map(declare).collect()
    }

    fn declare_stack_object(
        &mut self,
        id: usize,
        item: &Item<'a>,
        is_fixed: bool,
    ) -> Result<Fields<'a>> {
        let name = item.get("name").map(|name| name.unquoted()).unwrap_or_default();
        let slot = self.add_stack_object(id, &name, is_fixed);
        let label = item.require("id")?;
        let known =
            self.stack[usize::from(is_fixed)].entry(label.parse("a stack object's number")?);
        if known.replace(slot).is_some() {
            return Err(InputError::new(label.offset, "this stack object is already listed"));
        }
        let align = item.parse_or("alignment", "a number", 1u64)?.max(1);
        if !align.is_power_of_two() {
            return Err(InputError::new(item.offset, "the alignment is not a power of two"));
        }
        let object = &mut self.function.stack[slot.index()];
        object.size = item.parse_or("size", "a number", 0)?;
        object.align = align;
        object.offset = item.parse_or("offset", "a number", 0)?;
        object.is_immutable = item.get("isImmutable").map_or(Ok(false), yaml::Scalar::boolean)?;

        let mut fields = verbatim_fields(item);
        set_field(&mut fields, "id", Value::Text(id.to_string().into()));
        let width = align.ilog10() as usize + 1;
        set_field(&mut fields, "alignment", Value::Hole(Hole::Alignment(slot), width));
        Ok(fields)
    }

    /// Adds an object of no size, which will be printed with the number `id`.
    pub(super) fn add_stack_object(&mut self, id: usize, name: &str, is_fixed: bool) -> StackSlot {
        self.pieces.clear();
        let list = if is_fixed { "fixed-stack." } else { "stack." };
        self.pieces.extend([list, itoa::Buffer::new().format(id)]);
        // The name is optional in a reference, and one that is no word could not be read back.
        let is_word = name.bytes().all(|byte| is_name_byte(byte) || byte == b'.');
        if !is_fixed && !name.is_empty() && is_word {
            self.pieces.extend([".", name]);
        }
        let reference = self.function.intern(&self.pieces);
        let object =
            StackObject { is_fixed, size: 0, align: 1, offset: 0, is_immutable: false, reference };
        self.function.stack.push(object);
        StackSlot::new(self.function.stack.len() - 1)
    }

    /// Ties each item's `bb` and `offset` to its instruction, which a pass may move.
    fn calls(&mut self, text: &'a str, key: &Key<'a>) -> Result<Vec<Fields<'a>>> {
        let mut calls = Vec::new();
        key.for_each_item(text, |item| {
            let (block, offset) = (item.require("bb")?, item.require("offset")?);
            let block = self.function.blocks().nth(block.parse("a block's position")?);
            let position: usize = offset.parse("an instruction's position")?;
            // Instructions are numbered as they were read.
            let inst = block.and_then(|block| {
                let (first, last) =
                    self.function.first_inst(block).zip(self.function.last_inst(block))?;
                (first.index()..=last.index()).nth(position).map(crate::Inst::new)
            });
            let inst =
                inst.ok_or_else(|| InputError::new(item.offset, "no instruction is there"))?;
            let mut fields = verbatim_fields(item);
            set_field(&mut fields, "offset", Value::Hole(Hole::Position(inst), offset.raw.len()));
            calls.push(fields);
            Ok(())
        })?;
        Ok(calls)
    }

    fn add_hole(&mut self, hole: Hole) {
        let header = &mut self.function.header;
        header.holes.push((header.text.len(), hole));
    }

    /// Keeps a list's text, with holes in the place of some ranges.
    fn add_printed(&mut self, text: &str, key: &Key<'_>, holes: &[(Range<usize>, Hole)]) {
        self.function.header.text.extend([key.name, ":"]);
        let mut kept = key.value_start;
        for (range, hole) in holes {
            self.function.header.text.push_str(&text[kept..range.start]);
            self.add_hole(*hole);
            kept = range.end;
        }
        self.function.header.text.push_str(&text[kept..key.whole.end]);
    }

    fn add_list(&mut self, key: &Key<'_>, items: Vec<Fields<'_>>) {
        let header = &mut self.function.header;
        let padding = &"                "[key.name.len().min(15)..];
        let opening = if items.is_empty() { [padding, "[]\n"] } else { ["", "\n"] };
        header.text.extend([key.name, ":"].into_iter().chain(opening));
        for fields in items {
            header.text.push_str("  - { ");
            let mut column = 6;
            for (position, (name, value)) in fields.into_iter().enumerate() {
                if position > 0 {
                    let wraps = column + 2 > WRAP_COLUMN;
                    header.text.push_str(if wraps { ", \n      " } else { ", " });
                    column = if wraps { 6 } else { column + 2 };
                }
                header.text.extend([name, ": "]);
                column += name.len() + 2;
                column += match value {
                    Value::Text(text) => (header.text.push_str(&text), text.len()).1,
                    Value::Hole(hole, width) => {
                        (header.holes.push((header.text.len(), hole)), width).1
                    }
                };
            }
            header.text.push_str(" }\n");
        }
    }

    /// Keeps a key's lines, without comments, and with the new numbers of what they refer to.
    fn add_verbatim(&mut self, text: &'a str, key: &Key<'a>) -> Result<()> {
        let indent = text[key.whole.clone()].bytes().take_while(|byte| *byte == b' ').count();
        let has_references = matches!(key.name, "liveins" | "frameInfo" | "jumpTable");
        let whole = &text[key.whole.clone()];
        if indent == 0
            && whole.ends_with('\n')
            && !spelling::is_outdated(key.name, whole)
            && memchr::memchr3(b'#', b'\r', b'%', whole.as_bytes()).is_none()
        {
            self.function.header.text.push_str(&whole[..=whole.trim_end_matches('\n').len()]);
            return Ok(());
        }
        let mut end = key.whole.start;
        for line in text[key.whole.clone()].split_inclusive('\n') {
            let mut at = end + indent;
            end += line.len();
            if matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#')) {
                continue;
            }
            let line_end = end - (line.len() - line.trim_end_matches(['\r', '\n']).len());
            at = text.floor_char_boundary(at.min(line_end));
            while has_references
                && let Some(distance) = text.as_bytes()[at..line_end]
                    .windows(2)
                    .position(|pair| matches!(pair, [b'\'' | b'"', b'%']))
            {
                self.function.header.text.push_str(&text[at..=at + distance]);
                self.cursor = Cursor::new(text, at + distance + 1..line_end);
                let reference = self.operand()?;
                let renumbered = self.function.operand_text(reference);
                self.function.header.text.push_str(&renumbered);
                let quote = text.as_bytes()[at + distance];
                at = self.cursor.offset();
                self.cursor.expect(quote)?;
            }
            if let Some(line) = spelling::header_line(&text[at..line_end]) {
                self.function.header.text.extend([&line, "\n"]);
            }
        }
        Ok(())
    }
}

fn verbatim_fields<'a>(item: &Item<'a>) -> Fields<'a> {
    let one_style =
        |raw: &'a str| if raw.contains('\r') { raw.replace('\r', "").into() } else { raw.into() };
    item.fields.iter().map(|(name, value)| (*name, Value::Text(one_style(value.raw)))).collect()
}

fn set_field<'a>(fields: &mut Fields<'a>, name: &'a str, value: Value<'a>) {
    match fields.iter_mut().find(|field| field.0 == name) {
        Some(field) => field.1 = value,
        None => fields.push((name, value)),
    }
}
