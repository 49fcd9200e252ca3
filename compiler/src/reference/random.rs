//! The hash behind `ti.random`, in plain integers. It leaves out the new key for each further page of a sparse loop.

pub(super) struct Draws {
    key: u64,
    stream: u32,
    iteration: u32,
}

impl Draws {
    pub fn new(position: u64) -> Self {
        Self { key: split_mix(position.wrapping_add(0x9E37_79B9_7F4A_7C15)), stream: 0, iteration: 0 }
    }

    /// Serial code has zeros.
    pub fn enter(&mut self, stream: u32, iteration: u32) {
        (self.stream, self.iteration) = (stream, iteration);
    }

    pub fn bits(&self, draw: u32) -> u32 {
        let of_iteration = murmur(self.iteration.wrapping_add(self.key as u32));
        let of_stream = murmur(self.stream.wrapping_mul(0x9E37_79B9).wrapping_add((self.key >> 32) as u32));
        murmur(of_iteration ^ murmur(of_stream.wrapping_add(draw)))
    }
}

fn murmur(bits: u32) -> u32 {
    let rounds = [(16, 0x85EB_CA6B), (13, 0xC2B2_AE35), (16, 1)];
    rounds.into_iter().fold(bits, |bits, (shift, factor)| (bits ^ bits >> shift).wrapping_mul(factor))
}

fn split_mix(bits: u64) -> u64 {
    let rounds = [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB), (31, 1)];
    rounds.into_iter().fold(bits, |bits, (shift, factor)| (bits ^ bits >> shift).wrapping_mul(factor))
}
