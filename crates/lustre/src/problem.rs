//! What is wrong with a program, and where.

use mutagrid_formalism::Code;

/// Bytes of one of a program's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub(crate) fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub code: Code,
    pub span: Span,
    pub message: String,
}

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

pub(crate) fn fail<T>(code: Code, span: Span, message: impl Into<String>) -> Result<T> {
    Err(Problem { code, span, message: message.into() })
}

/// The remedy for a wrong name: the nearest right one, or else `otherwise`.
pub(crate) fn suggest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    let plain = |name: &str| name.chars().take(100).collect::<String>().to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(&plain(wrong), &plain(name)), name));
    let nearest =
        scored.filter(|(likeness, _)| *likeness >= 0.85).min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    nearest.map_or_else(|| otherwise.into(), |(_, name)| format!("did you mean `{name}`?"))
}
