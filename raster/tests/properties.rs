//! What must hold for any shapes, on seeded random ones.

use fajin_raster::{
    Camera, Cell, Crew, Filter, Image, Light, Mat4, Mesh, Picture, Projection, Spheres, Stage, Strokes, Topology, Vec2,
    Vec3, Vec4, smooth_normals,
};
use fastrand::Rng;

fn rows(picture: &Picture) -> Vec<[u8; 3]> {
    let mut rows = vec![[0; 3]; picture.size().iter().product()];
    picture.write_rows(&mut Crew::alone(), &mut rows, |colour| colour);
    rows
}

fn stage() -> Stage {
    let camera = Camera {
        position: Vec3::new(0.0, 0.0, 2.0),
        target: Vec3::ZERO,
        up: Vec3::Y,
        projection: Projection::Perspective,
        field_of_view: 60.0,
        near: 0.1,
        far: 100.0,
    };
    Stage { camera, ambient: Vec3::splat(0.3), lights: vec![Light { position: Vec3::ONE, colour: Vec3::ONE }] }
}

fn mesh(topology: Topology, positions: Vec<Vec3>, corners: Vec<u32>, colours: Vec<Vec4>) -> Mesh {
    Mesh {
        topology,
        positions,
        normals: Vec::new(),
        colours,
        corners,
        transforms: vec![Mat4::IDENTITY],
        is_two_sided: true,
    }
}

/// Half-clear paint shows a crack as black, and a pixel that was painted twice as too bright.
#[test]
fn a_mesh_paints_each_pixel_once() {
    const SIDE: u32 = 9;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        // Corners on the centres of pixels make ties, and those far outside make the triangles be clipped.
        let (is_on_centres, reach) = (seed % 2 == 0, [1.0, 3.0, 300.0][seed as usize % 3]);
        let mut place = |step: u32| match step {
            0 => -reach,
            _ if step == SIDE - 1 => 1.0 + reach,
            _ if is_on_centres => (8 * step + rng.u32(0..3)) as f32 / 64.0 + 0.5 / 64.0,
            _ => (step as f32 + 0.3 * rng.f32()) / 8.0,
        };
        let mut lines = || Vec::from_iter((0..SIDE).map(&mut place));
        let (xs, ys) = (lines(), lines());
        let positions = xs.iter().flat_map(|&x| ys.iter().map(move |&y| Vec3::new(x, y, 0.0))).collect();
        let squares = (0..SIDE * (SIDE - 1)).filter(|first| first % SIDE < SIDE - 1);
        let corners = squares.flat_map(|first| [0, 1, SIDE, 1, SIDE, SIDE + 1].map(|step| first + step)).collect();
        let mut picture = Picture::new([64, 64]);
        let mesh = mesh(Topology::Triangles, positions, corners, vec![Vec4::new(1.0, 1.0, 1.0, 0.5)]);
        picture.draw_mesh(&mut Crew::alone(), &mesh, None);
        assert!(rows(&picture).iter().all(|&pixel| pixel == [128; 3]), "seed {seed}");
    }
}

/// Mostly small, but with every kind of float among them.
fn number(rng: &mut Rng) -> f32 {
    match rng.u32(0..40) {
        0 => f32::from_bits(rng.u32(..)),
        1 => [f32::NAN, f32::INFINITY, f32::MIN, 0.0][rng.usize(0..4)],
        2 => 1e4 * (rng.f32() - 0.5),
        _ => 3.0 * rng.f32() - 1.0,
    }
}

fn draw_anything(seed: u64, crew: &mut Crew) -> Vec<[u8; 3]> {
    let rng = &mut Rng::with_seed(seed);
    let mut picture = Picture::new([rng.usize(1..150), rng.usize(1..90)]);
    let stage = (!seed.is_multiple_of(3)).then(stage);
    let positions = Vec::from_iter((0..300).map(|_| Vec3::from([(); 3].map(|()| number(rng)))));
    let colours = Vec::from_iter((0..300).map(|_| Vec4::from([(); 4].map(|()| number(rng)))));
    for topology in [Topology::Triangles, Topology::Lines(5.0 * number(rng))] {
        let mut mesh = mesh(topology, positions.clone(), (0..200).map(|_| rng.u32(0..310)).collect(), colours.clone());
        mesh.normals = smooth_normals(&mesh.positions, &mesh.corners);
        picture.draw_mesh(crew, &mesh, stage.as_ref());
    }
    let radii = Vec::from_iter((0..300).map(|_| number(rng) / 30.0));
    let flat = Vec::from_iter(positions.iter().map(|position| position.truncate()));
    for ends in [None, Some(&flat[20..])] {
        let (starts, radii) = (&flat[..280], &Vec::from_iter(radii.iter().map(|radius| radius.min(0.1) * 20.0)));
        picture.draw_strokes(crew, Strokes { starts, ends, radii, colours: &[[9, 99, 199]] });
    }
    picture.draw_spheres(crew, &Spheres { centres: positions, radii, colours }, stage.as_ref());
    rows(&picture)
}

#[test]
fn any_floats_give_one_picture_whichever_tile_is_drawn_first() {
    for seed in 0..60 {
        let backwards = &mut |parts: usize, work: &(dyn Fn(usize) + Sync)| (0..parts).rev().for_each(work);
        let shared = draw_anything(seed, &mut Crew { share: Some(backwards), must_stop: &|| false });
        assert!(shared == draw_anything(seed, &mut Crew::alone()), "seed {seed}");
    }
}

#[test]
fn a_stroke_fades_with_the_distance_from_its_line() {
    for seed in 0..100 {
        let (rng, size) = (&mut Rng::with_seed(seed), Vec2::new(50.0, 70.0));
        let [from, to] = [(); 2].map(|()| Vec2::new(rng.f32(), rng.f32()) * 1.4 - 0.2);
        let (to, radius) = (if seed % 5 == 0 { to.with_x(from.x) } else { to }, 8.0 * rng.f32());
        let mut picture = Picture::new([50, 70]);
        picture.draw_strokes(
            &mut Crew::alone(),
            Strokes { starts: &[from], ends: Some(&[to]), radii: &[radius], colours: &[[255; 3]] },
        );
        let (from, along) = (from * size, (to - from) * size);
        for (n, [red, ..]) in rows(&picture).into_iter().enumerate() {
            let offset = Vec2::new((n % 50) as f32 + 0.5, 69.5 - (n / 50) as f32) - from;
            let distance = offset.distance(along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0));
            assert!(
                (f32::from(red) - 255.0 * (radius - distance).clamp(0.0, 1.0)).abs() < 1.5,
                "seed {seed}, pixel {n}"
            );
        }
    }
}

#[test]
fn a_stretched_image_mixes_the_four_nearest_pixels() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let [from, to] = [(); 2].map(|()| [rng.usize(1..70), rng.usize(1..70)]);
        let (channels, to) = (rng.usize(1..=4), if seed % 4 == 0 { from } else { to });
        let bytes = Vec::from_iter((0..from[0] * from[1] * channels).map(|_| rng.u8(..)));
        let read =
            &|column: usize, cells: &mut [u8]| cells.copy_from_slice(&bytes[column * cells.len()..][..cells.len()]);
        let mut picture = Picture::new(to);
        picture.set_image(
            &mut Crew::alone(),
            &Image { size: from, channels, cell: Cell::Unsigned(1), read },
            Filter::Bilinear,
        );
        let neighbours = |pixel: usize, axis: usize| {
            let place = ((pixel as f32 + 0.5) * from[axis] as f32 / to[axis] as f32 - 0.5).max(0.0);
            [(place as usize, 1.0 - place.fract()), ((place as usize + 1).min(from[axis] - 1), place.fract())]
        };
        for (n, [_, green, _]) in rows(&picture).into_iter().enumerate() {
            let (columns, rows) = (neighbours(n % to[0], 0), neighbours(to[1] - 1 - n / to[0], 1));
            let part = |(x, one): (usize, f32), (y, other): (usize, f32)| {
                one * other * f32::from(bytes[(x * from[1] + y) * channels + 1.min(channels - 1)])
            };
            let wanted: f32 = columns.iter().flat_map(|&column| rows.map(|row| part(column, row))).sum();
            assert!((f32::from(green) - wanted).abs() < 3.0, "seed {seed}, pixel {n}");
        }
    }
}

#[test]
fn an_interrupt_ends_the_drawing() {
    let mut endless =
        mesh(Topology::Triangles, vec![Vec3::ZERO, Vec3::X, Vec3::Y], [0, 1, 2].repeat(1 << 16), vec![Vec4::ONE]);
    endless.transforms = vec![Mat4::IDENTITY; 1 << 16];
    let polls = std::sync::atomic::AtomicUsize::new(0);
    let must_stop = &|| polls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 3;
    let mut picture = Picture::new([8, 8]);
    picture.draw_mesh(&mut Crew { share: None, must_stop }, &endless, None);
    assert_eq!(rows(&picture)[7 * 8], [255; 3]);
}

#[test]
fn rows_have_the_pixels_of_the_columns() {
    let mut rng = Rng::with_seed(5);
    for size @ [width, height] in [[1, 1], [3, 40], [16, 16], [17, 15], [33, 12], [64, 49]] {
        let cells = Vec::from_iter((0..3 * width * height).map(|_| rng.u8(..)));
        let read =
            &|column: usize, bytes: &mut [u8]| bytes.copy_from_slice(&cells[3 * height * column..][..3 * height]);
        let mut picture = Picture::new(size);
        let image = Image { size, channels: 3, cell: Cell::Unsigned(1), read };
        picture.set_image(&mut Crew::alone(), &image, Filter::Nearest);
        for (n, colour) in rows(&picture).into_iter().enumerate() {
            let (column, row) = (n % width, height - 1 - n / width);
            assert_eq!(colour, cells[3 * (column * height + row)..][..3], "{column}, {row} of {size:?}");
        }
    }
}

#[test]
fn a_lone_triangle_is_drawn_as_a_mesh_of_one() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let corners = [(); 3].map(|()| Vec2::new(number(rng), number(rng)));
        let colour = Vec4::new(rng.f32(), rng.f32(), 1.0, if rng.bool() { 1.0 } else { 0.5 });
        let [mut alone, mut in_mesh] = [(); 2].map(|()| Picture::new([37, 22]));
        alone.draw_triangle(corners, colour);
        let positions = corners.map(|corner| corner.extend(0.0)).into();
        in_mesh.draw_mesh(&mut Crew::alone(), &mesh(Topology::Triangles, positions, vec![0, 1, 2], vec![colour]), None);
        assert_eq!(rows(&alone), rows(&in_mesh), "seed {seed}");
    }
}
