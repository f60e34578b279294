//! A model as its author laid it out, in shapes that anyone can paint.

use serde::{Deserialize, Serialize};

/// In pixels, to the right and downwards.
pub type Point = [f32; 2];

/// The first sheet is the model's top level. Each other one is opened by one shape of an earlier sheet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub sheets: Vec<Sheet>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    /// Later ones cover earlier ones.
    pub shapes: Vec<Shape>,
    pub connectors: Vec<Connector>,
    pub notes: Vec<Label>,
    /// For a part that is written and not drawn.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub code: String,
}

/// What mutants call a shape or a connector.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// As in [`crate::Mutation::location`].
    pub location: String,
    /// As in [`crate::Edit::part`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub part: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    pub name: String,
    /// Its type, as people know it.
    pub kind: String,
    pub place: Option<Place>,
    /// Left, top, width and height.
    pub frame: [f32; 4],
    pub outline: Outline,
    /// To be fitted into its middle.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The lines of its icon.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strokes: Vec<Vec<Point>>,
    pub labels: Vec<Label>,
    /// The sheet that shows what is inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opens: Option<usize>,
    /// It is commented out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_inactive: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outline {
    #[default]
    Box,
    Rounded,
    /// Rounded, too.
    Dashed,
    Pill,
    Ellipse,
    /// Filled.
    Bar,
    Polygon(Vec<Point>),
    /// None: the text is a stretch of a model that is written. A sheet that has one such shape has no others.
    Passage,
}

/// A wire or a transition, or one stretch of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Connector {
    /// A wire has that of the input at which it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    pub points: Vec<Point>,
    /// After the first point come the two control points and the end of each cubic curve.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_curved: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub starts_at_dot: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_arrow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Label>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub text: String,
    pub at: Point,
    /// Which point of the text is there: from `[0, 0]` for its top left to `[1, 1]` for its bottom right.
    pub anchor: Point,
    /// Of the font.
    pub size: f32,
}
