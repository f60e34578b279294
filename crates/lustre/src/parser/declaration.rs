//! Parses types, constants and nodes.

use mutagrid_formalism::Code;

use super::Parser;
use crate::dialect::{foreign, lacking};
use crate::lexer::{Kind, MAIN, PROPERTY};
use crate::problem::{Result, fail};
use crate::syntax::{Constant, Definition, Expr, Level, Name, Node, Role, Statement, TypeName, Unit, Variable};

/// Names that share a declaration each get a copy of its type.
const MAX_COPIED_TOKENS: usize = 1 << 20;

impl Parser<'_> {
    pub(super) fn unit(&mut self) -> Result<Unit> {
        let mut unit = Unit::default();
        while self.peek().kind != Kind::End {
            let first = self.peek().span;
            if self.is_at("include") && self.ahead(1).kind == Kind::Text {
                self.advance();
                let text = self.advance().text.trim_matches('"').into();
                self.take(";");
                unit.includes.push(Name { text, span: self.since(first) });
            } else if self.take("type") {
                unit.types.extend(self.section(Self::definitions)?);
            } else if self.take("const") {
                unit.constants.extend(self.section(Self::constants)?);
            } else if self.is_at("node") || self.is_at("function") {
                unit.nodes.push(self.node()?);
            } else {
                return Err(self.expected("`node`, `function`, `type`, `const` or `include`"));
            }
        }
        Ok(unit)
    }

    /// The declarations after one keyword.
    fn section<T>(&mut self, group: impl Fn(&mut Self) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        loop {
            all.extend(group(self)?);
            self.expect(";")?;
            if self.peek().kind != Kind::Name || !matches!(self.ahead(1).text, "=" | ":" | "," | ";") {
                return Ok(all);
            }
        }
    }

    /// Groups with semicolons between them, up to `closing`.
    fn groups<T>(&mut self, closing: &str, group: impl Fn(&mut Self) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        while !self.is_at(closing) {
            all.extend(group(self)?);
            if !self.take(";") {
                break;
            }
        }
        self.expect(closing).map(|()| all)
    }

    fn definitions(&mut self) -> Result<Vec<(Name, Definition)>> {
        let name = self.name()?;
        if self.is_at(";") || self.is_at(",") {
            return Err(lacking(name.span, "abstract types (Lustre V4 and V6, Kind 2)", "define the type"));
        }
        self.expect("=")?;
        let definition = if self.take("enum") {
            self.expect("{")?;
            let values = self.list(Self::name)?;
            self.expect("}").map(|()| Definition::Enumeration(values))?
        } else if self.take("struct") || self.is_at("{") {
            self.expect("{")?;
            Definition::Record(self.groups("}", Self::constants)?)
        } else {
            Definition::Alias(self.type_name()?)
        };
        Ok(vec![(name, definition)])
    }

    fn constants(&mut self) -> Result<Vec<Constant>> {
        let names = self.list(Self::name)?;
        let ty = if self.take(":") { Some(self.shared_type(names.len())?) } else { None };
        let mut value = if ty.is_none() || names.len() == 1 && self.is_at("=") {
            self.expect(if names.len() == 1 { "=" } else { ":" })?;
            Some(self.expression()?)
        } else {
            None
        };
        Ok(names.into_iter().map(|name| Constant { name, ty: ty.clone(), value: value.take() }).collect())
    }

    fn shared_type(&mut self, names: usize) -> Result<TypeName> {
        let (first, span) = (self.position, self.peek().span);
        let ty = self.type_name()?;
        self.copied += (self.position - first - 1) * (names - 1);
        if self.copied > MAX_COPIED_TOKENS {
            return fail(Code::UnsupportedFeature, span, "too many names share long types; give the types names");
        }
        Ok(ty)
    }

    fn type_name(&mut self) -> Result<TypeName> {
        let mut ty = match self.peek().text {
            "[" => return Err(lacking(self.peek().span, "tuple types (Lustre V4, Kind 2)", "use a record")),
            _ if self.take("bool") => TypeName::Bool,
            _ if self.take("real") => TypeName::Real,
            _ if self.take("int") => TypeName::Int(Box::default()),
            _ if self.take("subrange") => {
                self.expect("[")?;
                let ends = [self.end_of_range(",")?, self.end_of_range("]")?];
                self.expect("of")?;
                self.expect("int").map(|()| TypeName::Int(ends.into()))?
            }
            _ if self.peek().kind == Kind::Name => TypeName::Named(self.name()?),
            _ => return Err(self.expected("a type")),
        };
        for height in 1.. {
            self.check_height(height)?;
            let size = if self.take("^") {
                self.size()?
            } else if self.take("[") {
                let size = self.expression()?;
                self.expect("]").map(|()| size)?
            } else {
                break;
            };
            ty = TypeName::Array(ty.into(), size.into());
        }
        Ok(ty)
    }

    fn end_of_range(&mut self, closing: &str) -> Result<Option<Expr>> {
        let end = if self.take("*") { None } else { Some(self.expression()?) };
        self.expect(closing).map(|()| end)
    }

    fn variables(&mut self) -> Result<Vec<Variable>> {
        let is_constant = self.take("const");
        let names = self.list(Self::name)?;
        self.expect(":")?;
        let ty = self.shared_type(names.len())?;
        if self.is_at("|") {
            return Err(lacking(self.peek().span, "refinement types (Kind 2)", "use an assertion"));
        }
        let sampler = self.sampler()?;
        Ok(names
            .into_iter()
            .map(|name| Variable { name, ty: ty.clone(), sampler: sampler.clone(), is_constant })
            .collect())
    }

    fn parameters(&mut self) -> Result<Vec<Variable>> {
        self.expect("(")?;
        let all = self.groups(")", Self::variables)?;
        self.take(";");
        Ok(all)
    }

    fn node(&mut self) -> Result<Node> {
        let keyword = self.advance();
        let name = self.name()?;
        if self.is_at("=") {
            return Err(lacking(name.span, "aliases of nodes (Lustre V6)", "write a node that calls the other"));
        }
        let inputs = self.parameters()?;
        self.expect("returns")?;
        let outputs = self.parameters()?;
        let (mut locals, mut constants) = (Vec::new(), Vec::new());
        while !self.take("let") {
            if self.take("var") {
                locals.extend(self.section(Self::variables)?);
            } else if self.take("const") {
                constants.extend(self.section(Self::constants)?);
            } else if matches!(self.peek().text, "node" | "function" | "type" | "") {
                return Err(lacking(
                    name.span,
                    "nodes without a body (Lustre V4, JKind)",
                    "define it with `let` and `tel`",
                ));
            } else {
                return Err(self.expected("`var` or `let`"));
            }
        }
        let (mut marks, mut statements, mut counts) = (Vec::new(), Vec::new(), Counts::default());
        while !self.take("tel") {
            let first = self.peek().span;
            if self.take(MAIN) {
                self.take(";");
                marks.push(self.since(first));
            } else {
                statements.push(self.statement(&mut counts)?);
            }
        }
        let _ = self.take(";") || self.take(".");
        let (span, is_function) = (self.since(keyword.span), keyword.text == "function");
        Ok(Node { name, span, is_function, marks, inputs, outputs, locals, constants, statements })
    }

    fn statement(&mut self, counts: &mut Counts) -> Result<Statement> {
        let first = self.peek();
        let numbered = |word: &str, count: &mut usize| {
            *count += 1;
            format!("{word} {count}")
        };
        let is_check = first.text == "check" && !matches!(self.ahead(1).text, "=" | "," | "[" | ".");
        let (role, key, value) = if self.take("assert") {
            (Role::Assertion, numbered("assert", &mut counts.assertions), self.expression()?)
        } else if self.take(PROPERTY) || is_check && self.take("check") {
            let title = (self.peek().kind == Kind::Text).then(|| self.advance().text.trim_matches('"').to_owned());
            let (start, value) = (self.position, self.expression()?);
            let title = title.filter(|title| !title.trim().is_empty()).unwrap_or_else(|| self.words_since(start));
            (Role::Property(title), numbered("property", &mut counts.properties), value)
        } else {
            let (targets, key) = self.left_side()?;
            let key = if targets.is_empty() { numbered("call", &mut counts.calls) } else { key };
            (Role::Equation(targets), key, self.expression()?)
        };
        if !self.is_at("tel") {
            self.expect(";")?;
        }
        Ok(Statement { role, key, value, span: self.since(first.span) })
    }

    /// Up to and with the `=`.
    fn left_side(&mut self) -> Result<(Vec<Expr>, String)> {
        let first = self.peek();
        if matches!(first.text, "if" | "when") {
            return Err(lacking(first.span, "conditional blocks (Kind 2, SCADE)", "put an `if` in each equation"));
        }
        if first.kind == Kind::Name && self.ahead(1).text == "(" {
            let remedy = "write `() = ` before a call that has no outputs";
            return Err(
                foreign(first.text, first.span).unwrap_or_else(|| lacking(first.span, "bare calls (Kind 2)", remedy))
            );
        }
        let is_bracketed = self.take("(");
        let mut keys = Vec::new();
        let mut targets = Vec::new();
        while !(is_bracketed && self.is_at(")")) && (targets.is_empty() || self.take(",")) {
            if self.peek().kind != Kind::Name {
                return Err(self.expected("an equation, an assertion or `tel`"));
            }
            let (start, target) = (self.position, self.above(Level::Operand)?);
            if target.root().is_none() {
                return fail(
                    Code::UnreadableFile,
                    target.span,
                    "this cannot be defined; name a variable or a part of one",
                );
            }
            keys.push(self.words_since(start).replace(' ', ""));
            targets.push(target);
        }
        if is_bracketed {
            self.expect(")")?;
        }
        self.expect("=").map(|()| (targets, keys.join(", ")))
    }
}

/// The statements of a node so far that have no name of their own.
#[derive(Default)]
struct Counts {
    assertions: usize,
    properties: usize,
    calls: usize,
}
