//! Operations on integers and floats, scalar or lane by lane.

use super::types::{FLOATS, Type, list};
use super::{Generator, Value};

impl Generator<'_> {
    pub(super) fn intrinsic(&mut self, result: &Type, name: &str, operands: &[&dyn std::fmt::Display]) -> Value {
        self.emit(result, format_args!("call {result} @llvm.{name}({})", list(operands)))
    }

    fn binary(&mut self, operation: &str, a: &Value, b: &str) -> Value {
        self.emit(&a.of, format_args!("{operation} {a}, {b}"))
    }

    fn test(&mut self, predicate: &str, a: &Value, b: &str) -> Value {
        self.emit(&a.of.with_lane(Type::Int(1)), format_args!("{predicate} {a}, {b}"))
    }

    pub(super) fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        self.emit(&a.of, format_args!("select {condition}, {a}, {b}"))
    }

    pub(super) fn comparison(&mut self, of: &Type) -> Value {
        let (a, b) = (self.operand(of), self.operand(of));
        let predicate = if of.is_int() {
            format!("icmp {}", self.pick(&["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]))
        } else {
            format!("fcmp {}{}", self.pick(&["o", "u"]), self.pick(&["eq", "ne", "lt", "le", "gt", "ge"]))
        };
        self.test(&predicate, &a, &b.name)
    }

    pub(super) fn integer_operation(&mut self) -> Option<Value> {
        let of = self.type_where(Type::is_int)?;
        let (a, b, width) = (self.operand(&of), self.operand(&of), of.lane().bits());
        let sign = self.pick(&["s", "u"]);
        Some(match self.random.u8(..16) {
            0..4 => {
                let operation = self.pick(&["add", "sub", "mul", "and", "or", "xor"]);
                self.binary(operation, &a, &b.name)
            }
            4..6 => {
                let (operation, amount) = (self.pick(&["shl", "lshr", "ashr"]), self.shift_amount(&b));
                self.binary(operation, &a, &amount.name)
            }
            6 => self.division(&a, &b),
            7..9 => self.overflowing(&a, &b, sign),
            9 => {
                let name = self.pick(&["min", "max", "add.sat", "sub.sat"]);
                self.intrinsic(&of, &format!("{sign}{name}"), &[&a, &b])
            }
            10 => {
                let name = self.pick(&["abs", "ctlz", "cttz"]);
                self.intrinsic(&of, name, &[&a, &"i1 false"])
            }
            11 => {
                let name = self.pick(&["ctpop", "bitreverse", if width % 16 == 0 { "bswap" } else { "ctpop" }]);
                self.intrinsic(&of, name, &[&a])
            }
            // LLVM's own back end fails on a wider funnel shift.
            12 if width <= 128 => {
                let (name, amount) = (self.pick(&["fshl", "fshr"]), self.operand(&of));
                // And it miscompiles one of five lanes by constants.
                if amount.name.starts_with('<') { a } else { self.intrinsic(&of, name, &[&a, &b, &amount]) }
            }
            13 if width > 1 => self.intrinsic(&of, &format!("{sign}cmp"), &[&a, &b]),
            14 if width <= 128 => {
                let [a, b] = [a, b].map(|factor| self.resize(&factor, 2 * width, sign == "s"));
                let product = self.binary("mul", &a, &b.name);
                let high = self.binary("lshr", &product, &product.of.splat(width));
                self.resize(&high, width, false)
            }
            _ => {
                // A frozen value is any value, but the same one at each use.
                let frozen = self.emit(&of, format_args!("freeze {of} poison"));
                let sum = self.binary("add", &a, &frozen.name);
                self.binary("sub", &sum, &frozen.name)
            }
        })
    }

    fn shift_amount(&mut self, from: &Value) -> Value {
        let (of, width) = (&from.of, from.of.lane().bits());
        if self.random.bool() {
            return Value { name: of.splat(self.random.usize(..width)), of: of.clone() };
        }
        let masked = self.binary("and", from, &of.splat(width.next_power_of_two() - 1));
        self.intrinsic(of, "umin", &[&masked, &format!("{of} {}", of.splat(width - 1))])
    }

    fn division(&mut self, a: &Value, b: &Value) -> Value {
        let signed = a.of.lane().bits() > 1 && self.random.bool();
        let one = Value { name: a.of.splat(1), of: a.of.clone() };
        let mut divisor = b.clone();
        for undefined in if signed { &[0, -1][..] } else { &[0] } {
            let is_undefined = self.test("icmp eq", &divisor, &a.of.splat(undefined));
            divisor = self.select(&is_undefined, &one, &divisor);
        }
        let operation = self.pick(if signed { &["sdiv", "srem"] } else { &["udiv", "urem"] });
        self.binary(operation, a, &divisor.name)
    }

    /// The result with a no-wrap flag where that is not poison.
    fn overflowing(&mut self, a: &Value, b: &Value, sign: &str) -> Value {
        let (operation, flag) = (self.pick(&["add", "sub", "mul"]), a.of.with_lane(Type::Int(1)));
        let pair = Type::Struct { fields: vec![a.of.clone(), flag.clone()], packed: false };
        let both = self.intrinsic(&pair, &format!("{sign}{operation}.with.overflow"), &[a, b]);
        let wrapped = self.emit(&a.of, format_args!("extractvalue {both}, 0"));
        let overflows = self.emit(&flag, format_args!("extractvalue {both}, 1"));
        let inverted = self.binary("xor", &wrapped, &a.of.splat(-1));
        let exact = self.binary(&format!("{operation} n{sign}w"), a, &b.name);
        self.select(&overflows, &inverted, &exact)
    }

    /// LLVM leaves the sign and payload of a computed NaN open.
    pub(super) fn fix_nan(&mut self, value: &Value) -> Value {
        let is_nan = self.test("fcmp uno", value, &value.name);
        self.select(&is_nan, &Value { name: value.of.splat("0x7FF8000000000000"), of: value.of.clone() }, value)
    }

    /// The host quiets a signaling BFloat16 when it merely moves it.
    pub(super) fn fix_loaded(&mut self, value: Value) -> Value {
        if *value.of.lane() == FLOATS[1] { self.fix_nan(&value) } else { value }
    }

    pub(super) fn float_operation(&mut self) -> Option<Value> {
        let of = self.type_where(Type::is_float)?;
        let (a, b) = (self.operand(&of), self.operand(&of));
        let result = match self.random.u8(..10) {
            0 => self.emit(&of, format_args!("fneg {a}")),
            1 => {
                let name = self.pick(&["fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint"]);
                self.intrinsic(&of, name, &[&a])
            }
            2 => {
                let name = self.pick(&["minimum", "maximum", "copysign"]);
                self.intrinsic(&of, name, &[&a, &b])
            }
            // The host rounds twice in a 16-bit `fma`.
            3 if of.lane().bits() > 16 => {
                let c = self.operand(&of);
                self.intrinsic(&of, "fma", &[&a, &b, &c])
            }
            4 => return Some(self.comparison(&of)),
            // OpenCL fixes the precision of a quotient for Float64 alone.
            5 if of.lane().bits() == 64 => self.binary("fdiv", &a, &b.name),
            _ => {
                let operation = self.pick(&["fadd", "fsub", "fmul"]);
                self.binary(operation, &a, &b.name)
            }
        };
        Some(self.fix_nan(&result))
    }

    pub(super) fn conversion(&mut self) -> Option<Value> {
        let from = self.type_where(Type::is_number)?;
        let lane = if self.one_in(4) { self.pick(&FLOATS) } else { self.type_where(Type::is_number)?.lane().clone() };
        let (to, sign) = (from.with_lane(lane.clone()), self.pick(&["s", "u"]));
        // The host's own conversions are trusted only this far; `operations::conversions` goes further.
        let trusted = |int: &Type, float: &Type| int.bits() <= if *float == FLOATS[1] { 24 } else { 128 };
        if to.bits() > 600 {
            return None;
        }
        Some(match (from.lane(), &lane) {
            (Type::Int(_), &Type::Int(width)) => {
                let value = self.operand(&from);
                let other = if to == from { Type::random_int(&mut self.random).bits().min(70) } else { width };
                let between = self.resize(&value, other, sign == "s");
                self.resize(&between, width, sign == "s")
            }
            (int @ Type::Int(_), float) if trusted(int, float) => {
                let value = self.operand(&from);
                self.cast(&format!("{sign}itofp"), &value, &to)
            }
            (float, int @ Type::Int(_)) if trusted(int, float) => {
                let value = self.operand(&from);
                self.intrinsic(&to, &format!("fpto{sign}i.sat"), &[&value])
            }
            (Type::Float(_, old), Type::Float(_, new)) if old != new => {
                let value = self.operand(&from);
                let converted = self.cast(if old < new { "fpext" } else { "fptrunc" }, &value, &to);
                self.fix_nan(&converted)
            }
            _ => {
                let value = self.operand(&from);
                self.cast("bitcast", &value, &Type::Int(from.bits()))
            }
        })
    }
}
