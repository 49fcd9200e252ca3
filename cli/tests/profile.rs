//! `--profile`, `--perf-map` and `ti.profiler`, with the times masked.

use std::path::Path;
use std::process::Command;

fn fajin(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fajin"));
    command.arg("run").args(arguments).current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/profile"));
    command
}

/// Both streams, with `#` for each decimal fraction. The spaces that align one are dropped with it.
fn masked(arguments: &[&str]) -> String {
    let output = fajin(arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    let mut shown = String::new();
    for word in text.split_inclusive([' ', '\n', '(', '%']) {
        let (number, end) = word.split_at(word.len() - 1);
        if number.contains('.') && number.parse::<f64>().is_ok() {
            shown.truncate(shown.trim_end_matches(' ').len());
            shown += &format!("{}#{end}", if shown.ends_with(['(', '\n']) { "" } else { " " });
        } else {
            shown += word;
        }
    }
    shown
}

fn profile(options: &[&str], kernel: &str) -> String {
    masked(&[&["--profile", "--tier", "interp"], options, &["costs.py", "--", kernel]].concat())
}

#[test]
fn the_profile_points_at_what_costs() {
    let kernels = "streaming indirect by_column locked private_copies serialized nested repeated few waiting runtime \
                   sparse_stencil sparse_scatter sweep carried";
    let profiles = kernels.split(' ').map(|kernel| format!("## {kernel}\n{}\n", profile(&["--threads", "2"], kernel)));
    insta::assert_snapshot!(profiles.collect::<String>());
}

#[test]
fn advice_follows_how_the_loop_ran() {
    assert!(!profile(&["--threads", "1"], "locked").contains("locked atomic"));
    assert!(profile(&["--deterministic"], "sweep").contains("one lane on one thread, in order"));
}

#[test]
fn the_profiler_module() {
    insta::assert_snapshot!(masked(&["module.py"]));
    let with_profile = masked(&["--profile", "module.py"]);
    assert!(
        with_profile.contains(&format!("2{:31}ramp\n", "")),
        "clearing and restarting must keep the profile: {with_profile}"
    );
}

#[test]
#[cfg(all(target_os = "linux", feature = "jit"))]
fn the_perf_map_names_native_code() {
    let arguments = ["--perf-map", "--profile", "--tier", "jit", "costs.py", "--", "runtime"];
    let child = fajin(&arguments).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let path = format!("/tmp/perf-{}.map", child.id());
    let errors = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(errors.contains("2  native  outer lanes            parallel loop at costs.py:100"), "{errors}");
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let names = map.lines().map(|line| {
        let [address, size, name] = Vec::from_iter(line.splitn(3, ' '))[..] else { panic!("{line}") };
        assert!([address, size].iter().all(|number| u64::from_str_radix(number, 16).unwrap() > 0), "{line}");
        name
    });
    assert_eq!(Vec::from_iter(names), ["runtime: parallel loop at costs.py:100", "runtime: function 0"]);
}
