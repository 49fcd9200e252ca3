//! `:bytecode` and `:asm`.

use crate::{Folder, Run};

/// Gives the output and the errors of a REPL that has loaded `kernels.py`.
fn repl(input: &str) -> (String, String) {
    let test = std::thread::current().name().unwrap().replace("::", "-");
    let folder = Folder::new(&test).with("kernels.py", include_str!("sessions/kernels.py"));
    let Run { output, errors, .. } = folder.fajin(&["repl", "kernels.py"], input);
    (output, errors)
}

fn output_of(input: &str) -> String {
    let (output, errors) = repl(input);
    assert_eq!(errors, "");
    output
}

fn titles(listing: &str) -> Vec<&str> {
    listing.lines().filter_map(|line| line.strip_prefix("kernel ")).collect()
}

/// The distinct headings of the instructions that contain any of `words`.
fn headings_over<'a>(listing: &'a str, words: &[&str]) -> Vec<&'a str> {
    let (mut heading, mut found) = ("", Vec::new());
    for line in listing.lines() {
        match line.strip_prefix("  ; ") {
            Some(next) => heading = next,
            None if words.iter().any(|word| line.contains(word)) && !found.contains(&heading) => found.push(heading),
            None => {}
        }
    }
    found
}

#[test]
fn bytecode_stands_under_its_lines() {
    insta::assert_snapshot!(output_of(":bytecode orbit\n:bytecode count\n"));
}

#[test]
fn a_name_runs_nothing_and_a_statement_runs_once() {
    assert!(output_of(":bytecode count\ncalls[None]\n").ends_with("\n0\n"));
    let output = output_of(":bytecode count(4)\ncalls[None]\n");
    assert!(output.starts_with("24\nkernel count\n") && output.ends_with("\n1\n"), "{output}");
}

#[test]
fn a_statement_lists_each_kernel_that_it_launches_once() {
    assert_eq!(titles(&output_of("count(1)\n:bytecode frame()\n")), ["step", "orbit"]);
}

#[test]
fn a_name_lists_each_instance_with_code_of_its_own() {
    let listing = output_of("scale(x, 3)\nscale(y, 3)\nscale(x, 5)\n:bytecode scale\n");
    assert_eq!(titles(&listing), ["scale (1 of 2)", "scale (2 of 2)"]);
    assert!(listing.find(", 3.0").unwrap() < listing.find(", 5.0").unwrap());
}

#[test]
fn a_method_is_listed_for_its_own_object() {
    let listing = output_of("small.step()\n:bytecode large.step\n");
    assert!(listing.contains("200 iterations") && !listing.contains("100 iterations"), "{listing}");
}

#[test]
fn a_gradient_has_the_lines_of_its_kernel() {
    let listing = output_of(":bytecode orbit.grad\n");
    assert_eq!(titles(&listing), ["orbit.grad"]);
    assert_eq!(headings_over(&listing, &["div.f32"]), ["kernels.py:19: z = ti.sqrt(z)"]);
}

#[test]
fn a_redefined_func_shows_its_new_line() {
    let listing = output_of("orbit(1)\n@ti.func\ndef square(v):\n    return v * 7\n\n:bytecode orbit\n");
    assert_eq!(headings_over(&listing, &["mul.f32"]), ["<input 2>:3: return v * 7"]);
}

#[test]
fn what_cannot_be_listed_says_why() {
    for (subject, reason) in [
        ("scale", "give a call, such as `scale(...)`"),
        ("clear", "give a call, such as `clear(...)`"),
        ("frame", "`frame` is not a kernel"),
        ("square", "`square` is a `func`"),
        ("orbti", "did you mean `orbit`?"),
        ("1 + 1", "`1 + 1` launched no kernel"),
        ("orbit(1); 1 / 0", "division by zero"),
    ] {
        let (output, errors) = repl(&format!(":bytecode {subject}\n"));
        assert!(errors.contains(reason) && titles(&output).is_empty(), "{subject}: {errors}");
    }
}

#[test]
fn machine_code_stands_under_its_lines() {
    let (listing, errors) = repl(":asm orbit\n");
    if let Err(reason) = fajin::Engine::new(Default::default(), fajin::Console).instruction_set() {
        return assert_eq!(errors, format!("error: there is no machine code: {reason}\n"));
    }
    let (main, rare) = listing.split_once("out of line:\n").unwrap();
    assert_eq!(headings_over(main, &["vmulps", "fmul"]), ["kernels.py:10: return v * v"]);
    assert_eq!(headings_over(main, &["vsqrtps", "fsqrt"]), ["kernels.py:19: z = ti.sqrt(z)"]);
    assert!(rare.contains("; kernels.py:16: z = x[i]\n") && !rare.contains("z = ti.sqrt(z)"), "{rare}");

    let labels = listing.split_whitespace().filter(|word| word.starts_with('L'));
    let (defined, mut used): (Vec<_>, Vec<_>) = labels.partition(|label| label.ends_with(':'));
    used.sort_by_key(|label| label[1..].parse::<u32>().unwrap());
    used.dedup();
    assert!(used.len() > 5);
    assert_eq!(Vec::from_iter(defined.iter().map(|label| label.trim_end_matches(':'))), used);
}
