//! What other dialects of Lustre have, so that it is refused by name.

use mutagrid_formalism::Code;

use crate::problem::{Problem, Span};

/// The words that give a feature away, the feature with its dialect, and what to do.
const FEATURES: &[(&[&str], &str, &str)] = &[
    (&["@contract", "contract", "con"], "contracts (Kind 2)", "write `assert` and `check` lines instead"),
    (&["--!"], "`--!` annotations (Kind 2)", "write `--%MAIN` or `--%PROPERTY` instead"),
    (
        &[
            "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "sint", "uint", "float32",
            "float64",
        ],
        "machine numbers (Kind 2, Vélus)",
        "use `int`, `real` or a subrange",
    ),
    (&["imported", "extern", "external"], "imported nodes (Kind 2, Lustre V6, Vélus)", "give the node a body"),
    (&["<<"], "static arguments and iterators (Lustre V6)", "expand them, as `lv6 -ec` does"),
    (&["package", "model", "::"], "packages (Lustre V6)", "expand them, as `lv6 -ec` does"),
    (&["unsafe"], "unsafe nodes (Lustre V6)", "remove the side effects"),
    (&["with", "rec"], "recursive nodes (Lustre V4 and V6, Kind 2)", "expand the recursion"),
    (&["step"], "slices with a step (Lustre V6)", "list the elements"),
    (&["**"], "powers (Lustre V6, SCADE)", "write a product"),
    (&["%"], "pragmas (Lustre V6)", "remove them, or write `mod` for a remainder"),
    (&["automaton", "last", "switch", "frame"], "automata and blocks (Vélus, Kind 2, SCADE)", "write equations"),
    (&["restart", "reset", "every"], "resets (Vélus, Kind 2, SCADE)", "give the node an input that resets it"),
    (&["activate"], "`activate` (Kind 2, SCADE)", "use `condact`, or `when` on the arguments"),
    (&["forall", "exists", "any", "choose"], "quantifiers and choices (Kind 2)", "list the cases"),
    (&["reachable", "provided"], "conditional and reachability checks (Kind 2)", "check an invariant"),
    (
        &["datatype", "subtype", "set", "map"],
        "data types, refinements, sets and maps (Kind 2)",
        "use records and arrays",
    ),
    (&["opaque", "transparent"], "opacity (Kind 2)", "remove the word"),
    (&["testnode"], "test nodes (Lutess)", "give the constraints under `assume` in the campaign file"),
];

pub(crate) fn lacking(span: Span, feature: &str, remedy: &str) -> Problem {
    Problem { code: Code::UnsupportedFeature, span, message: format!("mutagrid's Lustre has no {feature}; {remedy}") }
}

/// The refusal of the feature that `word` belongs to.
pub(crate) fn foreign(word: &str, span: Span) -> Option<Problem> {
    let (_, feature, remedy) = FEATURES.iter().find(|(words, ..)| words.contains(&word))?;
    Some(lacking(span, feature, remedy))
}
