//! Kernel time against the faster peer, with a panel for each driver's latest run.

use std::fs;
use std::path::PathBuf;

use harness::Platform;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::{Deserialize, Serialize};

use super::reductions::REDUCTIONS;
use crate::Result;
use crate::measure::Estimate;

const BAR: RGBColor = RGBColor(0x40, 0x63, 0xd8);
const NAMES_WIDTH: u32 = 100;
const PANEL_WIDTH: u32 = 280;

#[derive(Serialize, Deserialize)]
pub(super) struct Panel {
    pub size: u32,
    pub ratios: Vec<(String, Estimate)>,
}

fn file(platform: Platform) -> PathBuf {
    harness::path(format!("target/bench/kernel-time-{}.json", platform.driver()))
}

impl Panel {
    pub fn save(&self, platform: Platform) -> Result<()> {
        Ok(fs::write(file(platform), serde_json::to_vec(self)?)?)
    }
}

pub fn draw() -> Result<()> {
    let mut panels = Vec::new();
    for platform in [Platform::PoclCuda, Platform::Pocl, Platform::Intel] {
        if let Ok(saved) = fs::read(file(platform)) {
            panels.push((platform.driver(), serde_json::from_slice::<Panel>(&saved)?));
        }
    }
    let highest = panels.iter().flat_map(|(_, panel)| &panel.ratios).map(|(_, ratio)| ratio.high).reduce(f64::max);
    let right = highest.ok_or("run the kernels first")?.max(1.0) + 0.3;

    let output = harness::path("target/bench/kernel-time.svg");
    let page = SVGBackend::new(&output, (NAMES_WIDTH + PANEL_WIDTH * panels.len() as u32, 400)).into_drawing_area();
    page.fill(&WHITE)?;
    let title = "Kernel time against the faster stock back end; less is better";
    let (_, body) = page.titled(title, ("sans-serif", 18))?.split_horizontally(NAMES_WIDTH);
    let text = |side| TextStyle::from(("sans-serif", 14)).pos(Pos::new(side, VPos::Center));
    let rows = REDUCTIONS.len() as f64;
    for (index, (area, (driver, panel))) in body.split_evenly((1, panels.len())).iter().zip(&panels).enumerate() {
        let mut chart = ChartBuilder::on(area)
            .caption(format!("{driver}, 2^{} elements", panel.size), ("sans-serif", 16))
            .margin(10)
            .x_label_area_size(25)
            .build_cartesian_2d(0.0..right, 0.0..rows)?;
        chart.configure_mesh().disable_mesh().x_labels(4).draw()?;
        chart.draw_series([PathElement::new([(1.0, 0.0), (1.0, rows)], BLACK.mix(0.4))])?;
        for (row, reduction) in REDUCTIONS.iter().enumerate() {
            let y = rows - row as f64 - 0.5;
            if index == 0 {
                let (left, middle) = chart.backend_coord(&(0.0, y));
                page.draw_text(reduction.name, &text(HPos::Right), (left - 8, middle))?;
            }
            let Some((_, ratio)) = panel.ratios.iter().find(|(name, _)| name == reduction.name) else {
                chart.draw_series([Text::new("no peer runs", (0.02, y), text(HPos::Left))])?;
                continue;
            };
            chart.draw_series([Rectangle::new([(0.0, y - 0.3), (ratio.median, y + 0.3)], BAR.filled())])?;
            chart.draw_series([PathElement::new([(ratio.low, y), (ratio.high, y)], BLACK.stroke_width(2))])?;
            chart.draw_series([Text::new(format!("{:.2}", ratio.median), (ratio.high + 0.03, y), text(HPos::Left))])?;
        }
    }
    page.present()?;
    println!("\nThe chart is {}.", output.display());
    Ok(())
}
