//! Where each kernel stands in its own sequence of `ti.random`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What each launch adds to a position: the increment of SplitMix64 (Steele, Lea and Flood, 2014).
pub(super) const STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// The finaliser of SplitMix64.
#[inline]
pub(super) fn mix(state: u64) -> u64 {
    let state = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let state = (state ^ state >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    state ^ state >> 31
}

/// The numbers of the kernels that have one name.
pub struct RandomStream {
    name: Box<str>,
    position: AtomicU64,
}

impl RandomStream {
    pub fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    /// Gives the position for one launch.
    pub fn advance(&self) -> u64 {
        self.position.fetch_add(STEP, Relaxed)
    }
}

/// A stream depends only on the seed, its name, and how often it has been used.
#[derive(Default)]
pub struct RandomStreams {
    seed: u64,
    /// In the order of their names. None is ever removed, so compiled kernels can keep theirs.
    streams: Vec<Arc<RandomStream>>,
}

/// All that decides the random numbers to come.
#[derive(Clone, Default)]
pub struct RandomState {
    pub seed: u64,
    positions: Vec<(Arc<RandomStream>, u64)>,
}

impl RandomState {
    /// With the names of streams and their positions. Any other stream is at its start.
    pub fn new(seed: u64, positions: impl IntoIterator<Item = (Box<str>, u64)>) -> Self {
        let entry = |(name, position)| (Arc::new(RandomStream { name, position: 0.into() }), position);
        Self { seed, positions: positions.into_iter().map(entry).collect() }
    }

    pub fn positions(&self) -> impl Iterator<Item = (&str, u64)> {
        self.positions.iter().map(|(stream, position)| (&*stream.name, *position))
    }
}

impl RandomStreams {
    pub fn named(&mut self, name: &str) -> &Arc<RandomStream> {
        let number = self.streams.binary_search_by(|stream| (*stream.name).cmp(name)).unwrap_or_else(|number| {
            let position = start(self.seed, name).into();
            self.streams.insert(number, Arc::new(RandomStream { name: name.into(), position }));
            number
        });
        &self.streams[number]
    }

    /// Starts every stream again.
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
        self.streams.iter().for_each(|stream| stream.position.store(start(seed, &stream.name), Relaxed));
    }

    /// Starts every stream again, from a seed that depends on where they all stand and on `number`.
    pub fn branch(&mut self, number: u64) {
        let start = mix(self.seed ^ mix(number.wrapping_add(STEP)));
        self.set_seed(self.streams.iter().fold(start, |seed, stream| mix(seed ^ stream.position())));
    }

    pub fn state(&self) -> RandomState {
        let mut state = RandomState::default();
        self.save(&mut state);
        state
    }

    /// It allocates only if there are more streams than `state` has had.
    pub fn save(&self, state: &mut RandomState) {
        state.seed = self.seed;
        state.positions.clear();
        state.positions.extend(self.streams.iter().map(|stream| (Arc::clone(stream), stream.position())));
    }

    pub fn restore(&mut self, state: &RandomState) {
        self.set_seed(state.seed);
        state.positions().for_each(|(name, position)| self.named(name).position.store(position, Relaxed));
    }
}

fn start(seed: u64, name: &str) -> u64 {
    name.bytes().fold(mix(seed), |state, byte| mix(state.wrapping_add(STEP) ^ u64::from(byte)))
}
