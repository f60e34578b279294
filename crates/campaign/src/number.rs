//! Numbers as text that reads back exactly.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) fn format(number: f64) -> String {
    let mut text = String::new();
    append(&mut text, number);
    text
}

/// As [`append_number`], with the infinities as MATLAB spells them.
pub(crate) fn append(text: &mut String, number: f64) {
    match number {
        f64::INFINITY => text.push_str("Inf"),
        f64::NEG_INFINITY => text.push_str("-Inf"),
        _ => append_number(text, number),
    }
}

/// The fewest digits that read back as the same number.
pub fn append_number(text: &mut String, number: f64) {
    let digit = number as u8;
    if digit < 10 && f64::from(digit).to_bits() == number.to_bits() {
        text.push(char::from(b'0' + digit));
    } else if number == 0.0 || (1e-5..1e16).contains(&number.abs()) {
        text.push_str(zmij::Buffer::new().format_finite(number).trim_end_matches(".0"));
    } else {
        text.push_str(&format!("{number:e}"));
    }
}

/// JSON has no infinities and no NaN, so those travel as text.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Portable {
    Finite(f64),
    Other(String),
}

pub(crate) fn serialize<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.is_finite() { Portable::Finite(*number) } else { Portable::Other(format(*number)) }.serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    match Portable::deserialize(deserializer)? {
        Portable::Finite(number) => Ok(number),
        Portable::Other(text) => text.parse().map_err(D::Error::custom),
    }
}

pub(crate) mod list {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Item(#[serde(with = "super")] f64);

    pub(crate) fn serialize<S: Serializer>(numbers: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(numbers.iter().copied().map(Item))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        Ok(Vec::<Item>::deserialize(deserializer)?.into_iter().map(|item| item.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_numbers_have_no_exponent_and_no_idle_digit() {
        for power in -5..16 {
            for number in [1.0, 7.0, -1.5, 9.999999999999998, std::f64::consts::PI].map(|n| n * 10f64.powi(power)) {
                assert!(!(1e-5..1e16).contains(&number.abs()) || format(number) == number.to_string(), "{number}");
            }
        }
        assert_eq!([1e-5, 100.0, -0.0, 1e16, 9e-6].map(format), ["0.00001", "100", "-0", "1e16", "9e-6"]);
    }
}
