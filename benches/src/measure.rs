//! Interleaved measurements and their statistics.

use std::fmt;
use std::hint::black_box;

use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// This process's CPU time in seconds. It stands still while other programs have the core.
pub fn cpu_time() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
}

pub fn cpu_seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = cpu_time();
    black_box(work());
    cpu_time() - start
}

pub fn best_of(runs: usize, mut measure: impl FnMut() -> f64) -> f64 {
    (0..runs).map(|_| measure()).fold(f64::INFINITY, f64::min)
}

/// One value for each round.
#[derive(Clone, Serialize, Deserialize)]
pub struct Series(pub Vec<f64>);

/// Measures every contender once in each round, and another goes first each time.
pub fn interleave<T, V>(rounds: usize, contenders: &[T], mut measure: impl FnMut(&T) -> V) -> Vec<Vec<V>> {
    let mut values: Vec<Vec<V>> = contenders.iter().map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let index = (round + turn) % contenders.len();
            values[index].push(measure(&contenders[index]));
        }
    }
    values
}

pub fn race<T>(rounds: usize, contenders: &[T], measure: impl FnMut(&T) -> f64) -> Vec<Series> {
    interleave(rounds, contenders, measure).into_iter().map(Series).collect()
}

impl Series {
    /// Round by round, so that what disturbed both cancels.
    pub fn over(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(this, other)| this / other).collect())
    }

    /// Round by round. `None` of nothing.
    pub fn geometric_mean(all: &[Self]) -> Option<Self> {
        let mean = |round: usize| (all.iter().map(|it| it.0[round].ln()).sum::<f64>() / all.len() as f64).exp();
        Some(Self((0..all.first()?.0.len()).map(mean).collect()))
    }

    pub fn median(&self) -> f64 {
        self.estimate().median
    }

    /// The interval is the sign test's, which assumes nothing about the noise.
    pub fn estimate(&self) -> Estimate {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len();
        // For a thousand rounds the chance itself is too small for a float.
        let mut log_chance = -(count as f64);
        let (mut tail, mut dropped) = (log_chance.exp2(), 0);
        loop {
            log_chance += ((count - dropped) as f64 / (dropped + 1) as f64).log2();
            tail += log_chance.exp2();
            if tail > 0.025 {
                break;
            }
            dropped += 1;
        }
        let median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2.0;
        Estimate { median, low: sorted[dropped], high: sorted[count - 1 - dropped] }
    }
}

/// A median with its 95% confidence interval.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Estimate {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl fmt::Display for Series {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Estimate { median, low, high } = self.estimate();
        write!(out, "{median:.2} ({low:.2}–{high:.2})")
    }
}
