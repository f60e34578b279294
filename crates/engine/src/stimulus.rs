//! What a test feeds a program.

/// Values in the order of the program's inputs and parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stimulus {
    /// Ascending. A row holds from its time until the next; before the first, inputs are 0.
    pub times: Vec<f64>,
    /// Row after row, one value for each input.
    pub rows: Vec<f64>,
    pub parameters: Vec<f64>,
}

/// Walks through the rows of a stimulus as time passes.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    stimulus: &'a Stimulus,
    next: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(stimulus: &'a Stimulus) -> Self {
        Cursor { stimulus, next: 0 }
    }

    /// Of the next row.
    pub(crate) fn next_time(&self) -> f64 {
        self.stimulus.times.get(self.next).copied().unwrap_or(f64::INFINITY)
    }

    /// The row that holds at `time`, if it is another than at the last call.
    pub(crate) fn advance(&mut self, time: f64, step: f64) -> Option<&'a [f64]> {
        let Stimulus { times, rows, .. } = self.stimulus;
        // 0.3 in a file must be met by 3 steps of 0.1, whichever way either was rounded.
        let reached = time + step * 1e-6;
        let passed = times[self.next..].iter().take_while(|&&row_time| row_time <= reached).count();
        if passed == 0 {
            return None;
        }
        self.next += passed;
        let width = rows.len() / times.len();
        Some(&rows[(self.next - 1) * width..][..width])
    }
}
