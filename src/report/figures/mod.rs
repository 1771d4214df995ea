//! Figures, each drawn once for SVG and once for PNG.
//!
//! Sizes are in pixels of the PNG, which the page shows at half size.

mod agreement;
mod axis;
mod curves;
mod intervals;
mod scatter;
mod tree;

use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub use agreement::Agreement;
pub use curves::{Curve, Curves, Mark, Panels};
pub use intervals::{Intervals, Strip};
pub use scatter::Scatter;
pub use tree::{Node, TreeFigure};

use crate::{Error, Result};

type Area<B> = DrawingArea<B, Shift>;
type Drawn<B> = DrawResult<(), B>;

const FONT: &str = "sans-serif";
const TEXT: u32 = 32;
const SMALL_TEXT: u32 = 27;
const INK: RGBColor = RGBColor(0x22, 0x27, 0x2e);
const MUTED: RGBColor = RGBColor(0x5d, 0x66, 0x72);
const GRID: RGBColor = RGBColor(0xe4, 0xe7, 0xeb);

/// Paul Tol's "muted" scheme and black, which stay apart for colour-blind readers.
const PALETTE: [RGBColor; 10] = [
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0x88, 0xcc, 0xee),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0x44, 0xaa, 0x99),
    RGBColor(0x33, 0x22, 0x88),
    RGBColor(0xdd, 0xcc, 0x77),
    RGBColor(0xcc, 0x66, 0x77),
    RGBColor(0xaa, 0x44, 0x99),
    RGBColor(0x11, 0x77, 0x33),
    RGBColor(0x00, 0x00, 0x00),
];

pub trait Figure {
    fn size(&self) -> (u32, u32);

    fn draw<B: DrawingBackend>(&self, area: &Area<B>) -> Drawn<B>;
}

#[derive(Debug, Clone)]
pub struct Picture {
    /// Its path in the report, without an extension.
    pub name: String,
    pub caption: String,
    pub svg: String,
    pub png: Vec<u8>,
}

impl Picture {
    pub fn new(name: impl Into<String>, caption: impl Into<String>, figure: &impl Figure) -> Result<Self> {
        let (width, height) = figure.size();
        let mut svg = String::new();
        paint(figure, SVGBackend::with_string(&mut svg, (width, height)))?;
        let mut pixels = vec![0; width as usize * height as usize * 3];
        paint(figure, BitMapBackend::with_buffer(&mut pixels, (width, height)))?;
        let png = encode_png(&pixels, width, height).map_err(Error::internal)?;
        Ok(Self { name: name.into(), caption: caption.into(), svg: compact(&svg, width, height), png })
    }
}

fn paint<B: DrawingBackend>(figure: &impl Figure, backend: B) -> Result<()> {
    let area = backend.into_drawing_area();
    area.fill(&WHITE)
        .and_then(|()| figure.draw(&area))
        .and_then(|()| area.present())
        .map_err(|cause| Error::internal(cause.to_string()))
}

fn encode_png(pixels: &[u8], width: u32, height: u32) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}

/// Halves the size on display, and drops what plotters repeats on every element. Quotes in text are escaped, so
/// only attributes can match.
fn compact(svg: &str, width: u32, height: u32) -> String {
    let family = format!(" font-family=\"{FONT}\"");
    let mut svg = svg.replace(&family, "").replace(" opacity=\"1\"", "").replace(" stroke=\"none\"", "");
    for size in [TEXT, SMALL_TEXT].map(|size| f64::from(size) / 1.24) {
        svg = svg.replace(&format!("font-size=\"{size}\""), &format!("font-size=\"{size:.0}\""));
    }
    let halved = format!("width=\"{}\" height=\"{}\" stroke-linejoin=\"round\"{family}", width / 2, height / 2);
    svg.replacen(&format!("width=\"{width}\" height=\"{height}\""), &halved, 1)
}

fn font(size: u32, colour: RGBColor) -> TextStyle<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        let registered = plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
        assert!(registered.is_ok(), "the embedded font is valid");
    });
    (FONT, size).into_font().color(&colour)
}

/// Text whose middle lies on the given height.
fn anchored(size: u32, colour: RGBColor, side: HPos) -> TextStyle<'static> {
    font(size, colour).pos(Pos::new(side, VPos::Center))
}

fn text_width(text: &str, size: u32) -> i32 {
    font(size, INK).font.box_size(text).map_or(0, |(width, _)| width as i32)
}

/// The colour of the detector at this place in the list of all detectors.
fn colour(index: usize) -> RGBColor {
    PALETTE[index % PALETTE.len()]
}
