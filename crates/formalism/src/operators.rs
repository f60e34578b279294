//! What the rule-based generators can be asked for.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    Negate,
    Invert,
    StuckAtZero,
    Absolute,
    Noise,
    Offset,
    StuckAt,
    Delay,
    BitFlip,
    PacketDrop,
    RelationalReplacement,
    LogicalReplacement,
    SignReplacement,
    SumToProduct,
    ProductToSum,
}

impl FaultKind {
    pub const ALL: [FaultKind; 15] = [
        FaultKind::Negate,
        FaultKind::Invert,
        FaultKind::StuckAtZero,
        FaultKind::Absolute,
        FaultKind::Noise,
        FaultKind::Offset,
        FaultKind::StuckAt,
        FaultKind::Delay,
        FaultKind::BitFlip,
        FaultKind::PacketDrop,
        FaultKind::RelationalReplacement,
        FaultKind::LogicalReplacement,
        FaultKind::SignReplacement,
        FaultKind::SumToProduct,
        FaultKind::ProductToSum,
    ];

    /// Those that are made unless others are asked for.
    pub const USUAL: &[FaultKind] = FaultKind::ALL.split_at(8).0;

    pub fn name(self) -> &'static str {
        match self {
            FaultKind::Negate => "negate",
            FaultKind::Invert => "invert",
            FaultKind::StuckAtZero => "stuck-at-zero",
            FaultKind::Absolute => "absolute",
            FaultKind::Noise => "noise",
            FaultKind::Offset => "offset",
            FaultKind::StuckAt => "stuck-at",
            FaultKind::Delay => "delay",
            FaultKind::BitFlip => "bit-flip",
            FaultKind::PacketDrop => "packet-drop",
            FaultKind::RelationalReplacement => "relational-replacement",
            FaultKind::LogicalReplacement => "logical-replacement",
            FaultKind::SignReplacement => "sign-replacement",
            FaultKind::SumToProduct => "sum-to-product",
            FaultKind::ProductToSum => "product-to-sum",
        }
    }

    /// Whether it is about a block, and not a wire.
    pub fn replaces_block(self) -> bool {
        FaultKind::ALL[10..].contains(&self)
    }
}

/// A fault that is active for `start <= time < start + duration`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub kind: FaultKind,
    pub start: f64,
    pub duration: f64,
    /// The offset, the noise's standard deviation, the delay in samples of the wire, the number of the bit, or the
    /// share of packets that are lost; 0 for the other kinds.
    pub size: f64,
    /// What stands in for a lost packet, instead of the last one that arrived.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// Decides which packets are lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// For the delay of a continuous signal, which goes on changing between its samples: the time between them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<f64>,
}

/// The settings of the `fim` generator. What is left out is scaled to the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FaultOptions {
    /// [`FaultKind::USUAL`] by default.
    pub faults: Option<Vec<FaultKind>>,
    pub start: Option<f64>,
    pub duration: Option<f64>,
    /// The offset, and the noise's standard deviation.
    pub size: Option<f64>,
    /// In seconds.
    pub delay: Option<f64>,
    /// The bit that flips, where 0 has the weight 1.
    pub bit: Option<u8>,
    /// The share of packets that are lost.
    pub loss: Option<f64>,
    /// What stands in for a lost packet.
    pub value: Option<f64>,
}

impl FaultOptions {
    pub fn kinds(&self) -> &[FaultKind] {
        self.faults.as_deref().unwrap_or(FaultKind::USUAL)
    }
}

/// The settings of the `hazop` generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HazopOptions {
    /// What is added to and taken from signals, constants and thresholds.
    pub size: f64,
    /// What signals are multiplied by.
    pub factor: f64,
    /// What signals are set to.
    pub value: f64,
}

impl Default for HazopOptions {
    fn default() -> Self {
        HazopOptions { size: 1.0, factor: 2.0, value: 0.0 }
    }
}

/// The settings of the `lustre` generator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LustreOptions {
    /// Empty for all that the main node uses.
    pub nodes: Vec<String>,
    pub assertions_only: bool,
    /// Named groups of words that replace each other. If there are any, they stand in for the built-in operators.
    pub replacements: Vec<(String, Vec<String>)>,
}

/// What happens to a signal for the whole run. It keeps its type and size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Insertion {
    Add(f64),
    Multiply(f64),
    Assign(f64),
    Negate,
    /// For a Boolean.
    Not,
    Absolute,
    /// By one of its samples.
    Delay,
    /// For a continuous signal: a delay of so many seconds.
    Lag(f64),
}
