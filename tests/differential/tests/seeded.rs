use fajin_differential::Fuzzer;

#[test]
fn generated_kernels_agree_everywhere_and_reach_every_op() {
    let mut fuzzer = Fuzzer::new(false);
    println!("comparing the interpreter and {:?}", fuzzer.isas());
    for seed in 0..3000 {
        assert!(fuzzer.check(seed).is_ok(), "{}", fuzzer.shrink(seed));
        if seed >= 500 && fuzzer.census.missing().is_empty() {
            break;
        }
    }
    let census = &fuzzer.census;
    assert!(census.missing().is_empty(), "{census}");
    assert!(census.faulted > 0 && census.too_long + census.faulted + census.idle < census.compared / 6, "{census}");
    assert!(census.with_floats > census.compared / 2 && census.only_nan < census.with_floats / 20, "{census}");
}
