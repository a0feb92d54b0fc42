//! Operations that take vectors and aggregates apart and put them together.

use super::types::{Type, list};
use super::{Generator, Value};

impl Generator<'_> {
    pub(super) fn selection(&mut self) -> Value {
        let of = self.any_type();
        let (a, b) = (self.operand(&of), self.operand(&of));
        let condition = if of.is_number() && self.random.bool() { self.comparison(&of) } else { self.condition() };
        self.select(&condition, &a, &b)
    }

    fn lane_index(&mut self, lanes: usize) -> String {
        let width = self.pick(&[7, 32, 64]);
        if self.random.bool() {
            format!("i32 {}", self.random.usize(..lanes))
        } else {
            self.below(lanes, width).to_string()
        }
    }

    pub(super) fn vector_operation(&mut self) -> Option<Value> {
        let of = self.type_where(|of| matches!(of, Type::Vector(..)))?;
        let (vector, lane) = (self.operand(&of), of.lane());
        let lanes = of.bits() / lane.bits();
        Some(match self.random.u8(..6) {
            0 => {
                let index = self.lane_index(lanes);
                self.emit(lane, format_args!("extractelement {vector}, {index}"))
            }
            1 => {
                let (element, index) = (self.operand(lane), self.lane_index(lanes));
                self.emit(&of, format_args!("insertelement {vector}, {element}, {index}"))
            }
            2 => {
                let (other, length) = (self.operand(&of), self.pick(&[lanes, lanes, 2, 7]));
                let mask = list((0..length).map(|_| format!("i32 {}", self.random.usize(..2 * lanes))));
                let result = Type::Vector(length, lane.clone().into());
                self.emit(&result, format_args!("shufflevector {vector}, {other}, <{length} x i32> <{mask}>"))
            }
            3 => {
                let mask = self.comparison(&of);
                self.cast("bitcast", &mask, &Type::Int(lanes))
            }
            // LLVM's own back end regroups other lanes wrongly.
            4 if lane.bits().is_power_of_two() && lane.bits() >= 8 => {
                let widths: Vec<_> = [8, 16, 32, 64].into_iter().filter(|&it| of.bits().is_multiple_of(it)).collect();
                let width = self.pick(&widths);
                self.cast("bitcast", &vector, &Type::Vector(of.bits() / width, Type::Int(width).into()))
            }
            _ if of.is_int() => {
                let name = self.pick(&["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
                self.intrinsic(lane, &format!("vector.reduce.{name}"), &[&vector])
            }
            _ => {
                let (name, start) = (self.pick(&["fadd", "fmul"]), self.operand(lane));
                let reduced = self.intrinsic(lane, &format!("vector.reduce.{name}"), &[&start, &vector]);
                self.fix_nan(&reduced)
            }
        })
    }

    pub(super) fn new_aggregate(&mut self, of: &Type) -> Value {
        let start = Value { name: self.pick(&["poison", "undef", "zeroinitializer"]).into(), of: of.clone() };
        of.fields().iter().enumerate().fold(start, |aggregate, (index, field)| {
            let field = self.operand(field);
            self.emit(of, format_args!("insertvalue {aggregate}, {field}, {index}"))
        })
    }

    /// The indices of a random part of an aggregate, and the part's type.
    pub(super) fn part(&mut self, of: &Type) -> (Vec<usize>, Type) {
        let (mut path, mut part) = (Vec::new(), of.clone());
        while !part.fields().is_empty() && (path.is_empty() || !self.one_in(4)) {
            let index = self.random.usize(..part.fields().len());
            part = part.fields().remove(index);
            path.push(index);
        }
        (path, part)
    }

    pub(super) fn aggregate_operation(&mut self) -> Option<Value> {
        let of = self.type_where(|of| !of.fields().is_empty())?;
        let (aggregate, (path, part)) = (self.operand(&of), self.part(&of));
        if self.random.bool() {
            return Some(self.emit(&part, format_args!("extractvalue {aggregate}, {}", list(path))));
        }
        let part = self.operand(&part);
        Some(self.emit(&of, format_args!("insertvalue {aggregate}, {part}, {}", list(path))))
    }
}
