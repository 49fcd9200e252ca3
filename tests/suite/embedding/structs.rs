//! The host's own structs, as arguments and in copies.

#![forbid(unsafe_code)]

use fajin::{Buffer, Member, ScalarType, StructLayout};
use insta::assert_snapshot;

use super::{loaded, on_each_tier, refusal};

#[derive(fajin::Struct, Clone, Copy, Debug, Default, PartialEq)]
struct Armour {
    plates: u8,
    weight: f64,
}

/// In Rust's own order, with padding and with members that no kernel may touch.
#[derive(fajin::Struct, Clone, Debug, Default, PartialEq)]
struct Knight {
    r#type: i16,
    #[fajin(skip)]
    name: String,
    position: [f32; 3],
    armour: Armour,
    #[fajin(as = [u16; 2])]
    banner: u32,
    facing: [[f32; 2]; 2],
    #[fajin(skip)]
    is_mounted: bool,
    unknown_to_the_kernel: u8,
}

const KERNELS: &str = "
Armour = ti.types.struct(weight=ti.f64, plates=ti.u8)
@ti.dataclass
class Knight:
    facing: ti.math.mat2
    position: ti.math.vec3
    armour: Armour
    banner: ti.types.vector(2, ti.u16)
    type: ti.i16

    @ti.func
    def burden(self):
        return self.armour.weight * self.armour.plates

garrison = Knight.field(shape=(2, 2))
flags = ti.field(ti.u8, 4)

@ti.kernel
def march(knights: ti.types.ndarray(Knight), gift: Armour, axis: ti.i32) -> ti.f64:
    total = ti.f64(0)
    for i in knights:
        knight = knights[i]
        knight.position[axis] += knight.type
        knight.facing = knight.facing.transpose()
        knight.banner = knight.banner.yx
        if i % 3 == 0:
            knight.armour.plates += gift.plates
            knight.armour.weight += gift.weight
        knights[i] = knight
        total += knight.burden()
    return total

@ti.kernel
def stray(knights: ti.types.ndarray(Knight), axis: ti.i32):
    for i in range(-2, knights.shape[0] + 2):
        knights[i].position[axis] = 9

@ti.kernel
def polish(armours: ti.types.ndarray(Armour, ndim=2)):
    for i, j in armours:
        armours[i, j].plates = ti.u8(10 * i + j)

def keep(knights):
    global kept
    kept = knights[0].position
def peek():
    return kept[0]
";

fn knight(number: usize) -> Knight {
    Knight {
        r#type: number as i16 - 5,
        name: format!("knight {number}"),
        position: [number as f32, 0.5, -1.0],
        armour: Armour { plates: number as u8 % 7, weight: 0.25 * number as f64 },
        banner: 0x0001_0100 + number as u32,
        facing: [[1.0, 2.0], [3.0, number as f32]],
        is_mounted: number.is_multiple_of(2),
        unknown_to_the_kernel: 77,
    }
}

#[test]
fn a_kernel_works_on_the_members_that_it_names_and_leaves_the_rest() {
    let gift = Armour { plates: 2, weight: 1.5 };
    for mut engine in on_each_tier(KERNELS) {
        let march = engine.kernel("march").unwrap();
        let bound = engine.bind(march, (&mut Vec::<Knight>::new(), &gift, 0)).unwrap();
        for count in [0, 1, 2, 37, 300] {
            let mut expected = Vec::from_iter((0..count).map(knight));
            let (mut called, mut through_binding) = (expected.clone(), expected.clone());
            for (number, knight) in expected.iter_mut().enumerate() {
                knight.position[2] += f32::from(knight.r#type);
                (knight.facing[0][1], knight.facing[1][0]) = (3.0, 2.0);
                knight.banner = knight.banner.rotate_left(16);
                if number % 3 == 0 {
                    knight.armour = Armour { plates: knight.armour.plates + 2, weight: knight.armour.weight + 1.5 };
                }
            }
            let total: f64 = expected.iter().map(|knight| knight.armour.weight * f64::from(knight.armour.plates)).sum();
            assert_eq!(engine.call(march, (&mut called, &gift, 2)).unwrap().get::<f64>().unwrap(), total);
            assert_eq!(bound.call((&mut through_binding, &gift, 2)).unwrap().get::<f64>().unwrap(), total);
            assert_eq!((&called, &through_binding), (&expected, &expected));
        }
    }
}

#[test]
fn an_index_out_of_range_reaches_no_other_member() {
    for mut engine in on_each_tier(KERNELS) {
        let (stray, mut knights) = (engine.kernel("stray").unwrap(), Vec::from_iter((0..40).map(knight)));
        for axis in [-9, -1, 3, 4, 5, 11] {
            engine.call(stray, (&mut knights[2..38], axis)).unwrap();
        }
        for (number, found) in knights.into_iter().enumerate() {
            let position = if (2..38).contains(&number) { found.position } else { knight(number).position };
            assert_eq!(found, Knight { position, ..knight(number) });
        }
    }
}

#[test]
fn structs_may_be_members_and_have_a_shape() {
    for mut engine in on_each_tier(KERNELS) {
        let (polish, mut knights) = (engine.kernel("polish").unwrap(), Vec::from_iter((0..6).map(knight)));
        let armours = Buffer::member_mut(&mut knights, |knight| &mut knight.armour).with_shape(&[2, 3]);
        engine.call(polish, (armours,)).unwrap();
        assert_eq!(Vec::from_iter(knights.iter().map(|knight| knight.armour.plates)), [0, 1, 2, 10, 11, 12]);
        assert_eq!(knights[5].armour.weight, 1.25);
    }
}

#[test]
fn a_field_of_structs_is_copied_by_the_names_of_its_members() {
    let mut engine = loaded(KERNELS);
    let (garrison, armours) = (engine.field("garrison").unwrap(), engine.field("garrison.armour").unwrap());
    engine.copy_to_field(garrison, &Vec::from_iter((3..7).map(knight))).unwrap();
    let mut copied = [Armour::default(); 4];
    engine.copy_from_field(armours, &mut copied).unwrap();
    assert_eq!(copied, [3, 4, 5, 6].map(|number| knight(number).armour));
}

#[test]
fn wrong_structs_are_refused() {
    #[derive(fajin::Struct, Default)]
    struct Light {
        plates: u8,
        weight: f32,
    }
    #[derive(fajin::Struct, Default)]
    #[repr(C, packed)]
    struct Packed {
        plates: u8,
        weight: f64,
    }
    #[derive(fajin::Struct, Default)]
    struct Bare {
        weight: f64,
    }
    let mut engine = loaded(KERNELS);
    let [march, polish, keep, peek] = ["march", "polish", "keep", "peek"].map(|name| engine.kernel(name).unwrap());
    let [garrison, flags] = ["garrison", "flags"].map(|name| engine.field(name).unwrap());
    let (mut knights, gift) = (vec![knight(0)], Armour::default());
    let grid = |buffer: Buffer<'static>| buffer.with_shape(&[0, 0]);
    engine.call(keep, (&mut knights,)).unwrap();
    let twice = [0, 4].map(|offset| Member::numbers("x", offset, ScalarType::F32, &[]));
    let refusals = [
        refusal(engine.call(polish, (grid(<&mut [Light]>::default().into()),))),
        refusal(engine.call(polish, (grid(<&mut [Packed]>::default().into()),))),
        refusal(engine.call(polish, (grid(<&mut [Bare]>::default().into()),))),
        refusal(engine.call(polish, (&mut [gift],))),
        refusal(engine.call(polish, (&mut [[0.0f64; 2]],))),
        refusal(engine.call(march, (&knights, &gift, 0))),
        refusal(engine.call(march, (&mut knights, &Bare::default(), 0))),
        refusal(engine.call(peek, ())),
        refusal(engine.copy_to_field(garrison, &knights)),
        refusal(engine.copy_to_field(garrison, &[gift; 4])),
        refusal(engine.copy_to_field(flags, &[gift; 4])),
        refusal(StructLayout::new(8, &twice).check()),
    ];
    assert_snapshot!(refusals.join("\n"), @"
    TaichiRuntimeTypeError: the argument `armours` must be a 2-D array of struct(weight=f64, plates=u8), but has a member `weight` of f32
    ValueError: the member `weight` of f64 is not aligned: it is at byte 1
    TaichiRuntimeTypeError: the argument `armours` must be a 2-D array of struct(weight=f64, plates=u8), but has no member `plates`
    ValueError: the argument `armours` must be a 2-D array of struct(weight=f64, plates=u8), but is a 1-D array of struct(plates=u8, weight=f64)
    TaichiRuntimeTypeError: the argument `armours` must be a 2-D array of struct(weight=f64, plates=u8), but is a 2-D array of f64
    ValueError: the kernel writes to the argument `knights`, which is a read-only or broadcast view
    TaichiRuntimeTypeError: the argument `gift` must be struct(weight=f64, plates=u8): this one has no member `plates`
    TaichiRuntimeError: cannot use an array whose memory is gone
    ValueError: `garrison` has the shape [2, 2], but the buffer has [1]
    ValueError: the source has nothing for the member `facing` of `garrison`
    TypeError: `flags` holds u8, not structs
    ValueError: the struct has two members called `x`
    ");
}
