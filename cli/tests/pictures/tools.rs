//! `ti.tools`

use insta::assert_snapshot;

use crate::Project;
use crate::frames::gif_frames;

#[test]
fn images_are_written_read_and_resized() {
    let project = Project::new(
        "
image = np.arange(24, dtype=np.uint8).reshape(4, 2, 3)
for name in 'a.png', 'a.bmp':
    ti.tools.imwrite(image, name)
    assert (ti.tools.imread(name) == image).all()
ti.tools.imwrite(np.full((16, 8, 4), 0.5), 'a.jpg')
ti.tools.imwrite(image[:, :, 0], 'grey.png')
print(ti.tools.imread('a.jpg').shape, ti.tools.imread('a.jpg').mean(), ti.tools.imread('grey.png').shape)
print(ti.tools.imread('a.png', 4)[0, 0], ti.tools.imresize(image, 2, 4)[:, :, 0].tolist())
ti.tools.imshow(image)
try:
    ti.tools.imread('main.py')
except ValueError as error:
    print(error)
",
    );
    assert_snapshot!(project.printed(), @"
    (16, 8, 3) 127.0 (4, 2, 1)
    [  0   1   2 255] [[0, 0, 3, 3], [12, 12, 15, 15]]
    cannot read the image 'main.py': The image format could not be determined
    ");
    assert_eq!(project.image("a.png").get_pixel(3, 0).0, [21, 22, 23]);
}

#[test]
fn sixteen_bits_are_truncated_to_eight() {
    let project = Project::new("print(ti.tools.imread('deep.png')[:, 0, 0], ti.tools.imread('deep.png', 3)[1, 0])");
    let deep = image::ImageBuffer::<image::Luma<u16>, _>::from_vec(3, 1, vec![0x00FF, 0x01FF, 0xFF00]).unwrap();
    deep.save(project.0.join("deep.png")).unwrap();
    assert_eq!(project.printed(), "[  0   1 255] [1 1 1]\n");
}

#[test]
fn a_mesh_is_written_as_text_and_as_bytes() {
    let project = Project::new(
        "
mesh = ti.tools.PLYWriter(3, 1, comment='one face')
mesh.add_vertex_pos(*np.eye(3) / 10)
mesh.add_vertex_channel('uv', 'uchar', np.arange(6).reshape(3, 2))
mesh.add_faces(np.array([0, 1, 2]))
mesh.add_face_id()
mesh.export_frame_ascii(7, 'mesh.ply'), mesh.export('mesh.ply')
",
    );
    project.printed();
    assert_snapshot!(project.read("mesh_000007.ply"), @"
    ply
    format ascii 1.0
    comment one face
    element vertex 3
    property float x
    property float y
    property float z
    property uchar uv_1
    property uchar uv_2
    element face 1
    property list uchar int vertex_indices
    property int id
    end_header
    0.1 0.0 0.0 0 1
    0.0 0.1 0.0 2 3
    0.0 0.0 0.1 4 5
    3 0 1 2 0
    ");
    let last_vertex = [&[0; 8][..], &0.1f32.to_le_bytes(), &[4, 5]].concat();
    let face = [3, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0];
    assert!(std::fs::read(project.0.join("mesh.ply")).unwrap().ends_with(&[&last_vertex[..], &face].concat()));
}

const FILMING: &str = "
video = ti.tools.VideoManager('-a 100% $film', framerate=25, automatic_build=False)
video.write_frames(np.full((9, 6), level, np.uint8) for level in (0, 100, 200))
video.make_video()
";

#[test]
fn without_ffmpeg_there_is_a_gif_and_an_error() {
    let project = Project::new(FILMING);
    let output = project.command(&[]).env("PATH", "").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("an MP4 needs the program ffmpeg"));
    assert_eq!(gif_frames(&project.0.join("-a 100% $film/video.gif")), [(0, 40), (100, 40), (200, 40)]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn ffmpeg_makes_an_mp4() {
    let project = Project::new(FILMING);
    project.printed();
    let mut probe = std::process::Command::new("ffprobe");
    probe.args(["-v", "error", "-show_entries", "stream=width,height,nb_frames", "-of", "csv"]);
    assert_eq!(probe.arg(project.0.join("-a 100% $film/video.mp4")).output().unwrap().stdout, b"stream,8,6,3\n");
}
