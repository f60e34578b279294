//! Parses expressions.

use mutagrid_engine::Type;
use mutagrid_formalism::Code;

use super::Parser;
use crate::dialect::lacking;
use crate::lexer::{self, Token};
use crate::problem::{Result, Span, fail};
use crate::syntax::{Binary, Expr, Kind, Level, Name, Sampler, Unary};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.above(Level::Concat)
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    pub(super) fn above(&mut self, loosest: Level) -> Result<Expr> {
        self.depth += 1;
        self.check_height(self.depth)?;
        let mut left = self.prefixed()?;
        loop {
            let (first, operator) = (left.span, self.peek());
            let tightest = if self.is_in_type { Level::Product } else { Level::Operand };
            let binds = |level: Level| (loosest..=tightest).contains(&level);
            if let Some(binary) = Binary::named(operator.text).filter(|binary| binds(binary.level())) {
                self.advance();
                let right = self.above(binary.right_level())?;
                left = self.make(Kind::Binary(binary, operator.span), vec![left, right], first)?;
            } else if binds(Level::When)
                && let Some(sampler) = self.sampler()?
            {
                left = self.make(Kind::When(sampler), vec![left], first)?;
            } else {
                self.depth -= 1;
                return Ok(left);
            }
        }
    }

    /// What follows `^` in a type: a sum, which a further `^` ends.
    pub(super) fn size(&mut self) -> Result<Expr> {
        self.is_in_type = true;
        let size = self.above(Level::Sum);
        self.is_in_type = false;
        size
    }

    fn make(&self, kind: Kind, operands: Vec<Expr>, first: Span) -> Result<Expr> {
        let height = 1 + operands.iter().map(|operand| operand.height).max().unwrap_or(0);
        self.check_height(height).map(|()| Expr { kind, operands, span: self.since(first), height })
    }

    /// `when c`, `when not c` or `when Value(c)`, if that follows.
    pub(super) fn sampler(&mut self) -> Result<Option<Sampler>> {
        let is_negated = self.take("whenot");
        if !is_negated && !self.take("when") {
            return Ok(None);
        }
        let is_enclosed = self.take("(");
        let mut value = if is_negated != self.take("not") { "false" } else { "true" };
        if value == "true" && !is_negated && self.ahead(1).text == "(" {
            value = self.advance().text;
        }
        let is_bracketed = self.take("(");
        let variable = self.name()?;
        if !([is_bracketed, is_enclosed].into_iter().all(|is_open| !is_open || self.take(")"))) {
            return Err(lacking(variable.span, "expressions as clocks (Lustre V4)", "give the condition a variable"));
        }
        Ok(Some(Sampler { variable, value: value.into() }))
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let first = self.peek().span;
        if self.take("if") {
            let condition = self.expression()?;
            let then = self.expect("then").and_then(|()| self.expression())?;
            let otherwise = self.expect("else").and_then(|()| self.expression())?;
            return self.make(Kind::If, vec![condition, then, otherwise], first);
        }
        let Some(unary) = Unary::PREFIXES.into_iter().find(|unary| self.take(unary.word())) else {
            return self.primary().and_then(|primary| self.selections(primary));
        };
        let operand = self.above(Level::Prefix)?;
        if matches!(operand.kind, Kind::Binary(Binary::Fby, _)) {
            let word = unary.word();
            let message =
                format!("`{word} a fby b` can be read in two ways; write `({word} a) fby b` or `{word} (a fby b)`");
            return fail(Code::UnsupportedFeature, first, message);
        }
        self.make(Kind::Unary(unary), vec![operand], first)
    }

    fn selections(&mut self, mut whole: Expr) -> Result<Expr> {
        let first = whole.span;
        loop {
            let mut operands = vec![whole];
            let kind = if self.take(".") {
                Kind::Field(self.name()?)
            } else if self.take("[") {
                operands.push(self.expression()?);
                let kind =
                    [("..", Kind::Slice), (":=", Kind::SetElement)].into_iter().find(|(word, _)| self.take(word));
                if kind.is_some() {
                    operands.push(self.expression()?);
                }
                self.expect("]").map(|()| kind.map_or(Kind::Index, |(_, kind)| kind))?
            } else if self.take("{") {
                let field = self.name()?;
                operands.push(self.expect(":=").and_then(|()| self.expression())?);
                self.expect("}").map(|()| Kind::SetField(field))?
            } else {
                return Ok(operands.remove(0));
            };
            whole = self.make(kind, operands, first)?;
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek();
        let (kind, operands) = match (token.kind, token.text) {
            (lexer::Kind::Int | lexer::Kind::Real, _) => (number(self.advance())?, Vec::new()),
            (_, "true" | "false") => (Kind::Bool(self.advance().text == "true"), Vec::new()),
            (_, "(") => (Kind::Tuple, self.arguments()?),
            _ if self.take("#") => (Kind::AtMostOne, self.arguments()?),
            _ if self.take("[") => {
                let elements = self.list(Self::expression)?;
                self.expect("]").map(|()| (Kind::Array, elements))?
            }
            _ if self.take("merge") => self.merge()?,
            (lexer::Kind::Name, _) => return self.named(),
            (_, "when") => return Err(lacking(token.span, "lazy conditionals (Kind 2)", "use `if`")),
            (_, "fby") => return Err(lacking(token.span, "`fby` with a depth (SCADE)", "write `a fby b`")),
            (_, "'") => return Err(lacking(token.span, "tuple values (Kind 2)", "use a record")),
            _ => return Err(self.expected("an expression")),
        };
        self.make(kind, operands, token.span)
    }

    fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.expect("(")?;
        let all = if self.is_at(")") { Vec::new() } else { self.list(Self::expression)? };
        self.expect(")").map(|()| all)
    }

    fn named(&mut self) -> Result<Expr> {
        let name = self.name()?;
        let first = name.span;
        if self.is_at("{") && self.ahead(2).text != ":=" {
            return self.record(name);
        }
        if !self.is_at("(") {
            return self.make(Kind::Name(name.text), Vec::new(), first);
        }
        if matches!(name.text.as_str(), "forall" | "exists") && self.ahead(2).text == ":" {
            return Err(self.expected("an expression"));
        }
        let operands = self.arguments()?;
        let kind = match (name.text.as_str(), &operands[..]) {
            ("floor", [_]) => Kind::Unary(Unary::Floor),
            ("condact", [_, Expr { kind: Kind::Call(_), .. }, ..]) => Kind::Condact,
            _ => Kind::Call(name),
        };
        self.make(kind, operands, first)
    }

    fn record(&mut self, name: Name) -> Result<Expr> {
        self.expect("{")?;
        let first = name.span;
        let base = if self.ahead(1).text == "with" { Some(self.named()?) } else { None };
        self.position += usize::from(base.is_some());
        let (mut fields, mut values) = (Vec::new(), Vec::new());
        while !self.is_at("}") {
            fields.push(self.name()?);
            values.push(self.expect("=").and_then(|()| self.expression())?);
            if !self.take(";") && !self.take(",") {
                break;
            }
        }
        self.expect("}")?;
        match base {
            None => self.make(Kind::Record(name, fields), values, first),
            Some(base) => fields
                .into_iter()
                .zip(values)
                .try_fold(base, |record, (field, value)| self.make(Kind::SetField(field), vec![record, value], first)),
        }
    }

    fn merge(&mut self) -> Result<(Kind, Vec<Expr>)> {
        let other_form = |span| {
            lacking(span, "`merge` by position (Kind 2, SCADE, Vélus)", "write `merge c (true -> a) (false -> b)`")
        };
        if self.is_at("(") {
            return Err(other_form(self.peek().span));
        }
        let variable = self.name()?;
        let (mut values, mut branches) = (Vec::new(), Vec::new());
        while self.is_at("(") && matches!(self.ahead(2).text, "->" | "=>") {
            let Token { text, span, .. } = self.ahead(1);
            self.position += 3;
            values.push(Name { text: text.into(), span });
            branches.push(self.expression()?);
            self.expect(")")?;
        }
        if branches.is_empty() { Err(other_form(variable.span)) } else { Ok((Kind::Merge(variable, values), branches)) }
    }
}

fn number(token: Token) -> Result<Kind> {
    match (token.kind, token.text.parse::<f64>()) {
        (lexer::Kind::Int, Ok(whole)) if whole <= Type::WIDE_LIMIT => Ok(Kind::Int(whole)),
        (lexer::Kind::Real, Ok(real)) if real.is_finite() => Ok(Kind::Real(real)),
        _ => {
            let message = "this number is beyond what mutagrid holds (2^52 for an integer); use a smaller one";
            fail(Code::UnsupportedFeature, token.span, message)
        }
    }
}
