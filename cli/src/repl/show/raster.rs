//! Reduces data of any size to a small grid of bins, in one pass over its active cells.

use fajin_script::Result;
use fajin_script::session::prompt::Data;

use crate::repl::statistics::Statistics;

/// How the axes and the components of some data are understood.
pub struct Reading {
    /// Without an axis of channels.
    pub rank: usize,
    /// The count of scalars at each point.
    pub channels: usize,
    /// Whether the last axis picks the channel, rather than a component of the element.
    pub has_channel_axis: bool,
    /// The index along the third axis, of which only one is drawn.
    pub slice: Option<usize>,
}

pub struct Raster {
    /// The count of bins along the first two axes.
    size: [usize; 2],
    channels: usize,
    bins: Vec<Statistics>,
    /// Of the finite values. Any other counts as a NaN, here and in the bins.
    pub all: Statistics,
}

impl Raster {
    /// It has at most `most` bins along each axis, and never more than there are cells.
    pub fn of(data: &Data, reading: &Reading, most: [usize; 2]) -> Result<Self> {
        let (shape, channels) = (data.shape(), reading.channels);
        let extents = [shape[0], if reading.rank > 1 { shape[1] } else { 1 }];
        let size = [0, 1].map(|axis| most[axis].min(extents[axis]));
        let mut bins = Vec::from_iter((0..size[0] * size[1] * channels).map(|_| Statistics::default()));
        let mut all = Statistics::default();
        data.read(|index, component, value| {
            if reading.slice.is_none_or(|slice| index[2] == slice) {
                let [x, y] = [0, 1].map(|axis| index.get(axis).map_or(0, |index| index * size[axis] / extents[axis]));
                let channel = if reading.has_channel_axis { index[2] } else { component };
                let value = Some(value.to_float()).filter(|value| value.is_finite()).unwrap_or(f64::NAN);
                bins[(x * size[1] + y) * channels + channel].add(value);
                all.add(value);
            }
        })?;
        Ok(Self { size, channels, bins, all })
    }

    /// The channels at a point of a picture of this size, which may be finer than the bins.
    pub fn at(&self, point: [usize; 2], picture: [usize; 2]) -> &[Statistics] {
        let [x, y] = [0, 1].map(|axis| point[axis] * self.size[axis] / picture[axis]);
        &self.bins[(x * self.size[1] + y) * self.channels..][..self.channels]
    }
}

/// Where a value lies in a range, from 0 to 1. In a range of one value it lies in the middle.
pub fn fraction(value: f64, range: &Statistics) -> f64 {
    // Halves cannot overflow.
    let span = range.max / 2.0 - range.min / 2.0;
    if span > 0.0 { ((value / 2.0 - range.min / 2.0) / span).clamp(0.0, 1.0) } else { 0.5 }
}
