//! Readings by test, as one string. They are most of a judge task's output, and digits are slow to write and read.

use base64::prelude::{BASE64_STANDARD, Engine};
use mutagrid_campaign::Reading;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

/// Otherwise a byte says whether a requirement holds, and its fitness follows.
const END_OF_TEST: u8 = 2;

pub(crate) fn serialize<S: Serializer>(by_test: &[Vec<Reading>], serializer: S) -> Result<S::Ok, S::Error> {
    let mut bytes = Vec::new();
    for readings in by_test {
        for reading in readings {
            bytes.push(reading.holds.into());
            bytes.extend(reading.fitness.to_le_bytes());
        }
        bytes.push(END_OF_TEST);
    }
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec<Reading>>, D::Error> {
    let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    let (mut rest, mut by_test, mut readings) = (&bytes[..], Vec::new(), Vec::new());
    while let Some(&mark) = rest.split_off_first() {
        if mark == END_OF_TEST {
            by_test.push(readings.clone());
            readings.clear();
            continue;
        }
        let fitness;
        (fitness, rest) = rest.split_first_chunk().ok_or_else(|| D::Error::custom("a reading is cut short"))?;
        readings.push(Reading { fitness: f64::from_le_bytes(*fitness), holds: mark != 0 });
    }
    Ok(by_test)
}
