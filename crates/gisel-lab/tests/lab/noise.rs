//! Verdicts on timings: the published ones, simulated ones, and the command's inputs.

use std::time::Duration;

use gisel_lab::noise::{Conclusion, Difference, Race, Samples, Side};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, json};

use crate::common::lab;

/// SPEC's rate and speed versions of one program are the same code. Each was timed once, before and
/// after a change to the SLP vectorizer's spill cost.
const SPEC: [(&str, [f64; 4]); 12] = [
    ("gcc", [1224.33, 1232.64, 1234.66, 1218.59]),
    ("imagick", [242.40, 245.60, 226.73, 231.20]),
    ("lbm", [2.92, 2.87, 2.83, 2.86]),
    ("nab", [31.05, 31.11, 29.59, 29.88]),
    ("xz", [88.05, 88.55, 88.77, 87.85]),
    ("omnetpp", [632.03, 632.91, 634.10, 630.76]),
    ("leela", [69.24, 69.32, 69.51, 69.06]),
    ("xalancbmk", [1542.00, 1542.61, 1545.39, 1541.28]),
    ("perlbench", [216.01, 216.06, 217.85, 217.18]),
    ("mcf", [12.51, 12.38, 12.58, 12.52]),
    ("x264", [81.47, 80.99, 82.18, 81.55]),
    ("deepsjeng", [27.21, 26.75, 27.20, 26.67]),
];

#[track_caller]
fn report(arguments: &str, files: &[(&str, &str)]) -> Value {
    let outcome = lab(&format!("{arguments} --json"), files);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

fn spec_sheet([rate, speed]: [&str; 2]) -> String {
    let rows =
        SPEC.map(|(name, [a, b, c, d])| format!("{name}{rate},{a},{b}\n{name}{speed},{c},{d}\n"));
    format!("program,old,new\n{}", rows.concat())
}

/// A factor near 1, with a standard deviation of `spread`.
fn jitter(random: &mut Pcg64, spread: f64) -> f64 {
    1.0 + spread * ((0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0)
}

#[test]
fn the_spec_figures_show_nothing() {
    let twins = SPEC.map(|(name, _)| format!(" --twins {name}_r,{name}_s")).concat();
    let (repeats, named) = (spec_sheet(["", ""]), spec_sheet(["_r", "_s"]));
    let reports = [("", &repeats), (&twins, &named), ("", &named)]
        .map(|(flags, sheet)| report(&format!("noise t.csv{flags}"), &[("t.csv", sheet)]));
    assert!(reports.iter().all(|report| report["verdict"] == "indistinguishable"));
    assert_eq!(reports[0]["geometric_mean"], reports[1]["geometric_mean"]);
    assert_eq!(format!("{:.1}", reports[0]["geometric_mean"]["percent"].as_f64().unwrap()), "-0.2");
}

#[test]
fn the_interval_is_students() {
    // The logarithms have mean 0.03 and standard error 0.01/√2. Tables give t(0.995, 4) = 4.604.
    let new = [0.01, 0.02, 0.03, 0.04, 0.05].map(f64::exp).into();
    let [low, high] = Difference::of(&[Samples { old: vec![1.0; 5], new }]).interval.unwrap();
    let margin = 4.604 * 0.01 / 2f64.sqrt();
    assert!((low - (0.03 - margin).exp_m1() * 100.0).abs() < 1e-3, "{low}");
    assert!((high - (0.03 + margin).exp_m1() * 100.0).abs() < 1e-3, "{high}");
}

#[test]
fn ten_programs_and_five_repeats_find_three_percent_in_two_of_noise() {
    let random = &mut Pcg64::seed_from_u64(0);
    let mut verdicts = |factor: f64| {
        let mut times = |scale: f64| (0..5).map(|_| scale * jitter(random, 0.02)).collect();
        let mut trial = || {
            Vec::from_iter(
                (1..=10)
                    .map(f64::from)
                    .map(|size| Samples { old: times(size), new: times(size * factor) }),
            )
        };
        Vec::from_iter((0..100).map(|_| Difference::of(&trial()).verdict()))
    };
    assert!(verdicts(1.03).iter().filter(|it| **it == Conclusion::Slower).count() >= 95);
    assert!(verdicts(1.0).iter().filter(|it| **it != Conclusion::Indistinguishable).count() <= 8);
}

#[test]
fn a_race_sees_through_drift_and_outliers() {
    let random = &mut Pcg64::seed_from_u64(0);
    let mut verdicts = |factor: f64| {
        let mut race = || {
            let mut drift = 1e6;
            Race::run(Race::ROUNDS, |side| {
                drift *= 1.005;
                let stall = if random.random_bool(0.05) { 3.0 } else { 1.0 };
                let time = drift
                    * stall
                    * jitter(random, 0.03)
                    * if side == Side::New { factor } else { 1.0 };
                Duration::from_nanos(time as u64)
            })
        };
        Vec::from_iter((0..100).map(|_| race().verdict))
    };
    assert!(verdicts(1.0).iter().filter(|it| **it != Conclusion::Indistinguishable).count() <= 8);
    assert!(verdicts(1.1).iter().filter(|it| **it == Conclusion::Slower).count() >= 90);
}

#[test]
fn results_of_the_test_suite_are_read_with_their_repeats() {
    let results = |time: f64| {
        let test = |name, code| json!({"name": name, "code": code, "metrics": {"compile_time": time, "hash": "ab"}});
        json!({"tests": [test("test-suite :: a.test", "PASS"), test("test-suite :: b.test", "FAIL")]}).to_string()
    };
    let [a, b, c, d, e] = [10.0, 10.01, 9.0, 9.01, 9.02].map(results);
    let files = [("a", &*a), ("b", &b), ("c", &c), ("d", &d), ("e", &e)];
    let repeated = report("noise a b vs c d e", &files);
    assert_eq!(
        (&repeated["verdict"], &repeated["rows"][0]["program"]),
        (&json!("faster"), &json!("a.test"))
    );
    assert!(repeated["notes"][1].as_str().unwrap().contains("1 program"));
    assert_eq!(report("noise a c", &files)["verdict"], "indistinguishable");
}

#[test]
fn a_sheet_is_read_as_spreadsheets_save_it() {
    let clean = report("noise t", &[("t", "program,old,new\nx,1,2\nx,1.5,3.1\n")]);
    let saved = "\u{feff}\"New\", Program ,OLD,note\r\n2,x,1,\r\n,,,\r\n\"3.1\",x, 1.5 ,rerun";
    assert_eq!(report("noise t", &[("t", saved)]), clean);
    for delimiter in [";", "\t"] {
        assert_eq!(report("noise t", &[("t", &saved.replace(',', delimiter))]), clean);
    }
    let mistyped = report("noise t", &[("t", "program,old,new\nx,1,2\nX.,1,2\n")]);
    assert!(mistyped["notes"][0].as_str().unwrap().starts_with("`X.` and `x` are taken for two"));
    for (sheet, place, cause) in [
        ("Timings\nprogram,old,new\nx,1,2\n", "t:1:1", "first row"),
        ("program;old;new\nx;1;2,5\n", "t:2:5", "1234.5"),
        ("program,old,new\nx,1,2\n,1,2\n", "t:3:1", "no program"),
        ("program,old,new\nx,1,2\nTotal,1,2\n", "t:3:1", "remove the row"),
        ("program,old,new\nx,1,2\nGrand Total,1,2\n", "t:3:1", "remove the row"),
        ("program,old,new\nx,1,2\nMedian (s):,1,2\n", "t:3:1", "remove the row"),
        ("program,old,new\nx,1,2\nx Average,1,2\n", "t:3:1", "remove the row"),
        ("program;old;new\nx;1.020;995\n", "t:2:3", "thousands"),
        ("program\told\tnew\nx\t990\t995\nx\t1.020\t1.030\n", "t:3:", "thousands"),
        ("program,old,Old,new\nx,1,2,3\n", "t:1:13", "two columns"),
        ("program,old,new\r\nx,1,5,2\r\n", "t:2:1", "decimal comma"),
        ("program,old,new\nx,1,2s\n", "t:2:5", "unit"),
        ("program,old,new\nx,0,2\n", "t:2:3", "above zero"),
    ] {
        let outcome = lab("noise t", &[("t", sheet)]);
        assert!(
            outcome.status == 1 && outcome.stderr.contains(place) && outcome.stderr.contains(cause),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn compare_times_with_a_control() {
    let time =
        &report("compare synth:o0,functions=3 --old fixed-point --time --seconds 0", &[])["time"];
    for key in ["change", "control"] {
        assert!(
            time["rows"][0][key]["interval"][0].as_f64().unwrap()
                <= time["rows"][0][key]["percent"].as_f64().unwrap()
        );
    }
    assert!(time["geometric_mean"]["verdict"].is_string());
}

/// A run of the suite with one program, whose metrics are given as JSON.
fn run_of(code: &str, metrics: &str) -> String {
    format!(r#"{{"tests": [{{"name": "a NaN", "code": "{code}", "metrics": {{{metrics}}}}}]}}"#)
}

/// The report on three old runs and three new ones, which differ in more than their `metrics`.
fn three_each(code: &str, metrics: [&str; 6]) -> Value {
    let names = ["a", "b", "c", "d", "e", "f"];
    let run = |(name, metrics)| run_of(code, &format!(r#"{metrics}, "hash": "{name}""#));
    let runs = Vec::from_iter(names.into_iter().zip(metrics).map(run));
    report(
        "noise a b c vs d e f",
        &Vec::from_iter(names.into_iter().zip(runs.iter().map(|it| &**it))),
    )
}

fn compile_times(times: [&str; 6]) -> Value {
    let metrics = times.map(|time| format!(r#""compile_time": {time}"#));
    three_each("FLAKYPASS", metrics.each_ref().map(String::as_str))
}

#[test]
fn the_order_of_separate_runs_means_nothing() {
    let forwards = compile_times(["10", "11", "12", "10.1", "11.11", "12.13"]);
    assert_eq!(forwards["verdict"], "indistinguishable");
    assert_eq!(forwards, compile_times(["10", "11", "12", "12.13", "11.11", "10.1"]));
}

#[test]
fn each_metric_is_judged() {
    let metrics =
        [(5.01, 1.001), (5.02, 1.002), (5.0, 1.003), (5.0, 1.301), (5.02, 1.302), (5.01, 1.3)]
            .map(|(run, compile)| format!(r#""exec_time": {run}, "compile_time": {compile}"#));
    let report = three_each("PASS", metrics.each_ref().map(String::as_str));
    assert_eq!([&report["metric"], &report["verdict"]], ["compile_time", "slower"]);
    let first = &report["metrics"][0];
    assert_eq!([&first["metric"], &first["verdict"]], ["exec_time", "indistinguishable"]);
}

#[test]
fn rounding_makes_no_difference() {
    let verdict = |rows: &str| {
        report("noise t", &[("t", &format!("program,old,new\n{rows}"))])["verdict"].clone()
    };
    assert_eq!(verdict(&"x,1.2,1.3\n".repeat(20)), "indistinguishable");
    assert_eq!(verdict("x,0.01,0.02\ny,0.01,0.02\nz,0.01,0.02"), "indistinguishable");
    assert_eq!(verdict(&"x,1.200,1.300\n".repeat(3)), "slower");
    assert_eq!(
        compile_times(["0.2", "0.2", "0.2", "0.3", "0.3", "0.3"])["verdict"],
        "indistinguishable"
    );
    // A clock that ticks every 4 ms.
    let ticks = |n: u32| format!("p{n},0.{:04},0.{:04}\n", 40 * n, 40 * n + 40).repeat(3);
    assert_eq!(verdict(&String::from_iter((3..12).map(ticks))), "indistinguishable");
}

#[test]
fn a_file_given_twice_counts_once() {
    let [old, new] =
        ["10.123", "10.456"].map(|it| run_of("PASS", &format!(r#""exec_time": {it}"#)));
    let sheet = "program,old,new\nx,10.123,10.456\n";
    let files = [("old", &*old), ("copy", &old), ("new", &new), ("t", sheet)];
    for arguments in ["noise old copy vs new new", "noise t ./t"] {
        let report = report(arguments, &files);
        assert_eq!(
            (&report["verdict"], &report["rows"][0]["repeats"]),
            (&json!("indistinguishable"), &json!(1))
        );
        assert!(report["notes"].to_string().contains("counts once"));
    }
}

#[test]
fn a_time_that_is_no_number_is_left_out() {
    let runs = compile_times(["1.001", "NaN", "1.002", "2.001", "2.002", "-Infinity"]);
    assert_eq!(
        (&runs["rows"][0]["program"], &runs["verdict"]),
        (&json!("a NaN"), &json!("slower"))
    );
    assert!(runs["notes"][1].as_str().unwrap().contains("2 repeats"));
    let sheet = report("noise t", &[("t", "program,old,new\nx,1,2\ny,NaN,2\nmedian filter,3,4\n")]);
    assert_eq!(sheet["rows"].as_array().unwrap().len(), 2);
    assert!(sheet["notes"][0].as_str().unwrap().contains("`y`"));
}
