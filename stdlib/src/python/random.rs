//! `random`: the Mersenne Twister, seeded as CPython seeds it. The distributions are in `random.py`.

use std::hash::{BuildHasher, RandomState};

use fajin_script::value::{Args, Native, Object, Value};
use fajin_script::{Interp, Library, Result, bail, limits};
use num_bigint::{BigInt, Sign};
use parking_lot::Mutex;

pub const LIBRARY: Library = Library {
    name: "random",
    define: |_, module| {
        module
            .add(const { &[Native::new("_twister", |_, _| Ok(Value::object(Shared(Mutex::new(Twister::new(&[0]))))))] })
    },
    source: Some(include_str!("random.py")),
};

const WORDS: usize = 624;

struct Twister {
    state: [u32; WORDS],
    position: usize,
}

fn spread(word: u32, factor: u32) -> u32 {
    (word ^ (word >> 30)).wrapping_mul(factor)
}

impl Twister {
    fn from_word(seed: u32) -> Self {
        let mut state = [seed; WORDS];
        for n in 1..WORDS {
            state[n] = spread(state[n - 1], 1_812_433_253).wrapping_add(n as u32);
        }
        Self { state, position: 0 }
    }

    fn new(key: &[u32]) -> Self {
        let mut state = Self::from_word(19_650_218).state;
        let keyed_steps = WORDS.max(key.len());
        for (step, n) in (1..WORDS).cycle().take(keyed_steps + WORDS - 1).enumerate() {
            let at = step % key.len();
            state[n] = if step < keyed_steps {
                (state[n] ^ spread(state[n - 1], 1_664_525)).wrapping_add(key[at]).wrapping_add(at as u32)
            } else {
                (state[n] ^ spread(state[n - 1], 1_566_083_941)).wrapping_sub(n as u32)
            };
            if n == WORDS - 1 {
                state[0] = state[n];
            }
        }
        state[0] = 1 << 31;
        Self { state, position: 0 }
    }

    fn word(&mut self) -> u32 {
        let (n, next) = (self.position, (self.position + 1) % WORDS);
        let joined = self.state[n] & (1 << 31) | self.state[next] & (u32::MAX >> 1);
        let mut word = self.state[(n + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        (self.state[n], self.position) = (word, next);
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }
}

struct Shared(Mutex<Twister>);

impl Object for Shared {
    fn type_name(&self) -> &str {
        "Random"
    }

    fn methods(&self) -> &'static [Native] {
        const {
            &[
                Native::new("seed", seed),
                Native::new("seed_as_numpy", seed_as_numpy),
                Native::new("random", random),
                Native::new("getrandbits", bits),
            ]
        }
    }
}

fn seed(_: &mut Interp, args: Args) -> Result<Value> {
    let (Shared(twister), args) = args.receiver()?;
    let seed = args.exactly::<1>()?[0].clone();
    let seed = if seed.is_none() { RandomState::new().hash_one(0).into() } else { seed.as_big_int()? };
    let mut key = seed.magnitude().to_u32_digits();
    key.resize(key.len().max(1), 0);
    *twister.lock() = Twister::new(&key);
    Ok(Value::None)
}

fn seed_as_numpy(_: &mut Interp, args: Args) -> Result<Value> {
    let (Shared(twister), args) = args.receiver()?;
    let Ok(seed) = args.exactly::<1>()?[0].as_int()?.try_into() else {
        bail!(ValueError, "Seed must be between 0 and 2**32 - 1")
    };
    *twister.lock() = Twister::from_word(seed);
    Ok(Value::None)
}

fn random(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.note_unrepeatable("random number");
    let (Shared(twister), args) = args.receiver()?;
    let mut twister = args.exactly().map(|[]| twister.lock())?;
    let (high, low) = (u64::from(twister.word() >> 5), u64::from(twister.word() >> 6));
    Ok(((high << 26 | low) as f64 / (1u64 << 53) as f64).into())
}

fn bits(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.note_unrepeatable("random number");
    let (Shared(twister), args) = args.receiver()?;
    let count = args.exactly::<1>()?[0].as_size()?;
    limits::check_bits(count as u64)?;
    let words = (0..count).step_by(32).map(|taken| twister.lock().word() >> 32usize.saturating_sub(count - taken));
    Ok(BigInt::new(Sign::Plus, words.collect()).into())
}
