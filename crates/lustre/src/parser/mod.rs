//! Parses a file.

mod declaration;
mod expression;

use mutagrid_formalism::Code;

use crate::dialect::{foreign, lacking};
use crate::lexer::{Kind, Token, tokens};
use crate::problem::{Problem, Result, Span};
use crate::syntax::{Expr, Name, Unit};

/// Of brackets and operators in an expression or a type.
const MAX_HEIGHT: usize = 1000;

pub(crate) fn unit(text: &str, file: usize) -> Result<Unit> {
    Parser::new(text, file)?.unit()
}

/// A text that is one expression.
pub(crate) fn expression(text: &str, file: usize) -> Result<Expr> {
    let mut parser = Parser::new(text, file)?;
    let whole = parser.expression()?;
    if parser.peek().kind == Kind::End { Ok(whole) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    is_in_type: bool,
    /// The tokens of types that several names share, once for each further name.
    copied: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, file: usize) -> Result<Self> {
        Ok(Parser { tokens: tokens(text, file)?, position: 0, depth: 0, is_in_type: false, copied: 0 })
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn previous(&self) -> Token<'a> {
        self.tokens[self.position.saturating_sub(1)]
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn since(&self, first: Span) -> Span {
        first.to(self.previous().span)
    }

    /// The tokens from the position `first` on, on one line.
    fn words_since(&self, first: usize) -> String {
        let mut words = String::new();
        let mut end = None;
        for token in &self.tokens[first..self.position] {
            words.extend(end.is_some_and(|end| end < token.span.start).then_some(' '));
            words += token.text;
            end = Some(token.span.end);
        }
        words
    }

    fn is_at(&self, word: &str) -> bool {
        self.peek().text == word
    }

    fn take(&mut self, word: &str) -> bool {
        self.is_at(word) && self.advance().kind != Kind::End
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        if self.take(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    fn name(&mut self) -> Result<Name> {
        if self.is_at("current") {
            return Err(lacking(self.peek().span, "`current` as a name (Vélus)", "rename it"));
        }
        if self.peek().kind != Kind::Name {
            return Err(self.expected("a name"));
        }
        let Token { text, span, .. } = self.advance();
        Ok(Name { text: text.into(), span })
    }

    /// One or more, with commas between them.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The words of other dialects are names here, so they show as a syntax error at or just after them.
    fn expected(&self, what: &str) -> Problem {
        let found = self.peek();
        let is_unknown = |token: &Token| {
            let is_declared = |pair: &[Token]| pair[0].text == token.text && matches!(pair[1].text, ":" | ",");
            token.kind != Kind::Name || !self.tokens.windows(2).any(is_declared)
        };
        let mut suspects = [self.previous(), found].into_iter().filter(is_unknown);
        suspects.find_map(|token| foreign(token.text, token.span)).unwrap_or_else(|| {
            let message = match found.kind {
                Kind::End => format!("the text ends where {what} should follow; complete it"),
                _ => {
                    format!("there is `{}` where {what} should be; correct the syntax here or just before", found.text)
                }
            };
            Problem { code: Code::UnreadableFile, span: found.span, message }
        })
    }

    fn check_height(&self, height: usize) -> Result<()> {
        let message = || format!("this has over {MAX_HEIGHT} levels of brackets and operators; give parts of it names");
        match height {
            ..=MAX_HEIGHT => Ok(()),
            _ => Err(Problem { code: Code::UnsupportedFeature, span: self.peek().span, message: message() }),
        }
    }
}
