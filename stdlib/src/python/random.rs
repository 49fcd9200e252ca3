//! `random`: the Mersenne Twister, seeded as CPython seeds it. The rarer distributions are in `random.py`.

use std::f64::consts::TAU;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState};
use std::sync::Arc;

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::session::snapshot::Generator;
use fajin_script::{Interp, Library, Nature, Operator, Result, bail, limits};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use parking_lot::Mutex;

use super::forward::Methods;

pub const LIBRARY: Library = Library {
    name: "random",
    define: |_, module| {
        module.nature = NATURE;
        module.set("_native", Value::object(Methods { member: "_twister", table: METHODS }));
        module.add(FUNCTIONS);
    },
    source: Some(source!("python/random.py")),
};

const FUNCTIONS: &[Native] = &[
    Native::new("_twister", |_, _| Ok(Value::object(Shared(Arc::new(Mutex::new(Twister::new(&[0]))))))),
    // Takes the generator behind a module's functions, and the module's name.
    Native::new("_add_to_snapshots", |interp, args| {
        let (shared, rest) = args.receiver::<Shared>()?;
        interp.share_generator(rest.exactly::<1>()?[0].as_str()?, Box::new(shared.clone()));
        Ok(Value::None)
    }),
];

pub const NATURE: Nature = Nature::SelfContained { but_for: &["shuffle"] };

const WORDS: usize = 624;
const FAR: usize = 397;

#[derive(Clone)]
pub(crate) struct Twister {
    state: [u32; WORDS],
    position: usize,
    /// `gauss` makes two numbers at a time.
    pub spare_normal: Option<f64>,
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
        Self { state, position: WORDS, spare_normal: None }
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
        Self { state, position: WORDS, spare_normal: None }
    }

    #[inline(never)]
    fn renew(&mut self) {
        let state = &mut self.state;
        let mut step = |n: usize, next: usize, far: usize| {
            let joined = state[n] & (1 << 31) | state[next] & (u32::MAX >> 1);
            state[n] = state[far] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        };
        (0..WORDS - FAR).for_each(|n| step(n, n + 1, n + FAR));
        (WORDS - FAR..WORDS - 1).for_each(|n| step(n, n + 1, n + FAR - WORDS));
        step(WORDS - 1, 0, FAR - 1);
        self.position = 0;
    }

    #[inline]
    pub fn word(&mut self) -> u32 {
        if self.position == WORDS {
            self.renew();
        }
        let mut word = self.state[self.position];
        self.position += 1;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }

    #[inline]
    pub fn fraction(&mut self) -> f64 {
        let (high, low) = (u64::from(self.word() >> 5), u64::from(self.word() >> 6));
        (high << 26 | low) as f64 / (1u64 << 53) as f64
    }

    /// The low word comes first.
    fn words(&mut self, bits: usize) -> impl Iterator<Item = u32> {
        (0..bits).step_by(32).map(move |taken| self.word() >> 32usize.saturating_sub(bits - taken))
    }

    /// `bound` must not be zero.
    fn below(&mut self, bound: u64) -> u64 {
        loop {
            let words = self.words(bound.ilog2() as usize + 1);
            let drawn = words.zip([0, 32]).map(|(word, shift)| u64::from(word) << shift).sum();
            if drawn < bound {
                return drawn;
            }
        }
    }

    fn big_below(&mut self, bound: &BigInt) -> BigInt {
        loop {
            let drawn = BigInt::new(Sign::Plus, self.words(bound.bits() as usize).collect());
            if drawn < *bound {
                return drawn;
            }
        }
    }

    fn normal(&mut self) -> f64 {
        self.spare_normal.take().unwrap_or_else(|| {
            let angle = self.fraction() * TAU;
            let radius = libm::sqrt(-2.0 * pxfm::f_log(1.0 - self.fraction()));
            self.spare_normal = Some(pxfm::f_sin(angle) * radius);
            pxfm::f_cos(angle) * radius
        })
    }
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Twister>>);

/// After the words come the position, whether there is a spare normal, and the two halves of that.
pub(crate) fn is_a_twister(words: &[u32]) -> bool {
    matches!(words.get(WORDS..), Some(&[position, 0 | 1, _, _]) if position as usize <= WORDS)
        // With no bit set it would give zeros for ever, and a draw that rejects some would never end.
        && (words[0] >> 31 != 0 || words[1..WORDS].iter().any(|&word| word != 0))
}

impl Generator for Shared {
    fn save(&self, words: &mut Vec<u32>) {
        let Twister { state, position, spare_normal } = &*self.0.lock();
        let spare = spare_normal.map_or(0, f64::to_bits);
        words.extend(state);
        words.extend([*position as u32, spare_normal.is_some().into(), spare as u32, (spare >> 32) as u32]);
    }

    fn restore(&self, words: &[u32]) {
        let Some((&state, &[position, has_spare, low, high])) = words.split_first_chunk() else { return };
        let spare_normal = (has_spare != 0).then(|| f64::from_bits(u64::from(high) << 32 | u64::from(low)));
        *self.0.lock() = Twister { state, position: position as usize, spare_normal };
    }
}

impl Object for Shared {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("Random", "The state of a generator of random numbers.").with_methods(METHODS);
        &TYPE
    }

    fn carried(&self, _: &Value) -> Option<Value> {
        Some(Value::object(Self(Arc::new(Mutex::new(self.0.lock().clone())))))
    }

    fn digest(&self) -> u64 {
        let Twister { state, position, spare_normal } = &*self.0.lock();
        BuildHasherDefault::<DefaultHasher>::new().hash_one((state, position, spare_normal.is_some()))
    }
}

const METHODS: &[Native] = &[
    Native::new("random", random),
    Native::new("getrandbits", bits),
    Native::new("uniform", uniform),
    Native::new("randint", |interp, args| {
        let (twister, args) = drawing(interp, args)?;
        let ([first, last], []) = args.bind(["a", "b"], [])?;
        let stop = interp.binary(Operator::Add, last, &Value::Int(1))?;
        in_range(twister, first, &stop, &Value::Int(1))
    }),
    Native::new("randrange", randrange),
    Native::new("choice", choice),
    Native::new("gauss", gauss),
    Native::new("seed", seed),
    Native::new("continue_from", |_, args| {
        let (Shared(twister), args) = args.receiver()?;
        let state = args.receiver().map(|(Shared(source), _)| source.lock().clone())?;
        *twister.lock() = state;
        Ok(Value::None)
    }),
    Native::new("seed_as_numpy", seed_as_numpy),
];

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

/// Splits off the generator that a method draws from.
pub(crate) fn drawing<'a>(interp: &mut Interp, args: Args<'a>) -> Result<(&'a Mutex<Twister>, Args<'a>)> {
    interp.note_unrepeatable("random number");
    args.receiver().map(|(Shared(twister), args)| (&**twister, args))
}

fn random(interp: &mut Interp, args: Args) -> Result<Value> {
    let (twister, args) = drawing(interp, args)?;
    args.exactly().map(|[]| twister.lock().fraction().into())
}

fn bits(interp: &mut Interp, args: Args) -> Result<Value> {
    let (twister, args) = drawing(interp, args)?;
    let count = args.exactly::<1>()?[0].as_size()?;
    limits::check_bits(count as u64)?;
    Ok(BigInt::new(Sign::Plus, twister.lock().words(count).collect()).into())
}

/// The bounds may be vectors or arrays, so the arithmetic is the evaluator's.
fn uniform(interp: &mut Interp, args: Args) -> Result<Value> {
    let (twister, args) = drawing(interp, args)?;
    let ([low, high], []) = args.bind(["a", "b"], [])?;
    let width = interp.binary(Operator::Sub, high, low)?;
    let fraction = twister.lock().fraction();
    let part = interp.binary(Operator::Mul, &width, &fraction.into())?;
    interp.binary(Operator::Add, low, &part)
}

fn gauss(interp: &mut Interp, args: Args) -> Result<Value> {
    let (twister, args) = drawing(interp, args)?;
    let ([], [mean, deviation]) = args.bind([], ["mu", "sigma"])?;
    let normal = twister.lock().normal();
    let spread = interp.binary(Operator::Mul, &normal.into(), deviation.unwrap_or(&Value::Float(1.0)))?;
    interp.binary(Operator::Add, mean.unwrap_or(&Value::Float(0.0)), &spread)
}

fn choice(interp: &mut Interp, args: Args) -> Result<Value> {
    let (twister, args) = drawing(interp, args)?;
    let ([items], []) = args.bind(["seq"], [])?;
    let position = match interp.length(items)? {
        None => bail!(TypeError, "object of type '{}' has no len()", items.type_name()),
        Some(0) => bail!(IndexError, "Cannot choose from an empty sequence"),
        Some(length) => twister.lock().below(length as u64),
    };
    interp.item(items, &(position as usize).into())
}

fn randrange(interp: &mut Interp, args: Args) -> Result<Value> {
    let (twister, args) = drawing(interp, args)?;
    match args.bind(["start"], ["stop", "step"])? {
        ([start], [Some(stop), step]) => in_range(twister, start, stop, step.unwrap_or(&Value::Int(1))),
        (_, [None, Some(_)]) => bail!(TypeError, "Missing a non-None stop argument"),
        ([stop], _) if stop.as_float().is_ok_and(|stop| stop <= 0.0) => {
            bail!(ValueError, "empty range for randrange()")
        }
        ([stop], _) => in_range(twister, &Value::Int(0), stop, &Value::Int(1)),
    }
}

fn in_range(twister: &Mutex<Twister>, start: &Value, stop: &Value, step: &Value) -> Result<Value> {
    if let (&Value::Int(start), &Value::Int(stop), Value::Int(1)) = (start, stop, step)
        && start < stop
    {
        return Ok(start.wrapping_add_unsigned(twister.lock().below(stop.abs_diff(start))).into());
    }
    let (start, stop, step) = (integer(start)?, integer(stop)?, integer(step)?);
    if step.sign() == Sign::NoSign {
        bail!(ValueError, "zero step for randrange()");
    }
    let count = (&stop - &start).div_ceil(&step);
    match count.sign() {
        Sign::Plus => Ok((start + step * twister.lock().big_below(&count)).into()),
        _ if step == 1.into() => bail!(ValueError, "empty range for randrange() ({start}, {stop}, {count})"),
        _ => bail!(ValueError, "empty range for randrange()"),
    }
}

/// Python 3.11 still takes a whole float, as in `randint(0, n / 2)`.
fn integer(bound: &Value) -> Result<BigInt> {
    match *bound.untyped() {
        Value::Float(float) if float.fract() == 0.0 => fajin_script::truncate(float)?.as_big_int(),
        Value::Float(_) => bail!(ValueError, "non-integer argument for randrange()"),
        _ => bound.as_big_int(),
    }
}
