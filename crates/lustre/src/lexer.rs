//! Splits a file into tokens.

use mutagrid_formalism::Code;

use crate::dialect::{foreign, lacking};
use crate::problem::{Result, Span, fail};

pub(crate) const PROPERTY: &str = "--%PROPERTY";
pub(crate) const MAIN: &str = "--%MAIN";
/// Longer ones come first.
const SYMBOLS: [&str; 32] = [
    "->", "=>", "<=", ">=", "<>", ":=", "..", "<<", "::", "**", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "=",
    "<", ">", "+", "-", "*", "/", "^", "|", "#", "%", "'",
];
const KEYWORDS: [&str; 29] = [
    "and", "assert", "bool", "const", "current", "div", "else", "false", "fby", "function", "if", "int", "let",
    "merge", "mod", "node", "not", "or", "pre", "real", "returns", "tel", "then", "true", "type", "var", "when",
    "whenot", "xor",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Name,
    /// A keyword, a symbol or an annotation.
    Fixed,
    Int,
    Real,
    /// With its quotes.
    Text,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

/// Ends with [`Kind::End`].
pub(crate) fn tokens(text: &str, file: usize) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let (kind, length) = token(&text[start..], first, Span { file, start, end: start + first.len_utf8() })?;
        let span = Span { file, start, end: start + length };
        tokens.extend(kind.map(|kind| Token { kind, text: &text[start..span.end], span }));
        start = span.end;
    }
    tokens.push(Token { kind: Kind::End, text: "", span: Span { file, start, end: start } });
    Ok(tokens)
}

/// The tokens of a text with a space after each, which is the same however the text is laid out.
pub(crate) fn normal(text: &str) -> String {
    let words = tokens(text, 0).map(|all| all.iter().flat_map(|token| [token.text, " "]).collect());
    words.unwrap_or_else(|_| text.into())
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '~'
}

fn run(text: &str, is_in: impl Fn(char) -> bool) -> usize {
    text.find(|letter| !is_in(letter)).unwrap_or(text.len())
}

/// The kind, which white space and comments lack, and the length.
fn token(rest: &str, first: char, here: Span) -> Result<(Option<Kind>, usize)> {
    if first.is_whitespace() || first == '\u{feff}' {
        return Ok((None, first.len_utf8()));
    }
    if ["--", "(*", "/*"].iter().any(|opening| rest.starts_with(opening)) {
        return comment(rest, here);
    }
    if first.is_ascii_digit() || first == '.' && rest[1..].starts_with(|next: char| next.is_ascii_digit()) {
        return number(rest, here);
    }
    if is_in_word(first) {
        let length = run(rest, is_in_word);
        return Ok((Some(if KEYWORDS.contains(&&rest[..length]) { Kind::Fixed } else { Kind::Name }), length));
    }
    if first == '"' {
        let length = 1 + run(&rest[1..], |letter| !matches!(letter, '"' | '\n' | '\r'));
        return match rest[length..].starts_with('"') {
            true => Ok((Some(Kind::Text), length + 1)),
            false => fail(Code::UnreadableFile, here, "this quote is not closed on its line; close it"),
        };
    }
    match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
        Some(symbol) => Ok((Some(Kind::Fixed), symbol.len())),
        None if matches!(first, '&' | '!') => {
            Err(lacking(here, "bit operators (Kind 2)", "write `and`, `not` or `<>` for Booleans"))
        }
        None => {
            let shown = first.escape_debug();
            fail(Code::UnreadableFile, here, format!("`{shown}` has no meaning in Lustre; remove or retype it"))
        }
    }
}

fn comment(rest: &str, here: Span) -> Result<(Option<Kind>, usize)> {
    let (opening, inner) = rest.split_at(2);
    let word = |mark: char| inner.strip_prefix(mark).map(|after| &after[..run(after, is_in_word)]);
    // To skip these would be to lose what the program assumes and promises.
    let refusal = match (opening, word('@'), word('!')) {
        (_, Some("contract" | "assume" | "guarantee" | "requires" | "ensures"), _) => foreign("@contract", here),
        ("--", _, Some("PROPERTY" | "MAIN")) => foreign("--!", here),
        _ => None,
    };
    refusal.map_or(Ok(()), Err)?;
    if opening == "--" {
        return Ok(match word('%') {
            Some("PROPERTY") => (Some(Kind::Fixed), PROPERTY.len()),
            Some("MAIN") => (Some(Kind::Fixed), MAIN.len()),
            _ => (None, run(rest, |letter| letter != '\n' && letter != '\r')),
        });
    }
    let closing = if opening == "(*" { "*)" } else { "*/" };
    match inner.find(closing) {
        Some(length) => Ok((None, length + 4)),
        None => fail(Code::UnreadableFile, here, format!("this comment never ends; close it with `{closing}`")),
    }
}

fn number(rest: &str, here: Span) -> Result<(Option<Kind>, usize)> {
    let digits = |from: usize| from + run(&rest[from..], |letter| letter.is_ascii_digit());
    let whole = digits(0);
    let mut end =
        if rest[whole..].starts_with('.') && !rest[whole..].starts_with("..") { digits(whole + 1) } else { whole };
    if rest[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(rest[end + 1..].starts_with(['+', '-']));
        end = if digits(exponent) > exponent { digits(exponent) } else { end };
    }
    if rest[end..].starts_with(is_in_word) {
        return Err(lacking(here, "hexadecimal or suffixed numbers (Kind 2, Vélus)", "write plain decimals"));
    }
    Ok((Some(if end == whole { Kind::Int } else { Kind::Real }), end))
}
