use mutagrid_engine::{Builder, Clock, Phases, Solver, Type};
use mutagrid_formalism::Compiled;

use super::{Domain, Shape, Suite, Test, TestPlan, Values};

const INPUTS: [&str; 2] = ["pedal pos", "u[1]"];
const CLEAN: &str = "test,time,pedal pos,u[1],mass\nslow,0,0.5,1,900\nslow,1.5,0.5,0,900\nfast,0,-2,1,1200.25\n";

fn parse(text: &str) -> Result<Suite, String> {
    Suite::parse("tests/drive.csv", text.as_bytes(), &INPUTS).map_err(|error| error.to_string())
}

fn compiled(inputs: &[(&str, Type)], parameters: &[&str]) -> Compiled {
    let mut b = Builder::default();
    for &(name, ty) in inputs {
        b.input(name.into(), ty);
    }
    for &name in parameters {
        b.parameter(name.into());
    }
    b.schedule(Phases::default(), Solver::Ode1, Clock::new(0.5, 4.0));
    Compiled {
        program: b.finish(),
        tolerance: Default::default(),
        subdivision: None,
        input_limits: Vec::new(),
        assumptions: Vec::new(),
        warnings: Vec::new(),
    }
}

fn domain(name: &str, values: Values, points: usize) -> Domain {
    Domain { name: name.into(), values, points, shape: Shape::Constant }
}

fn assert_round_trip(suite: &Suite) {
    let mut bytes = Vec::new();
    suite.write_csv(&mut bytes).unwrap();
    let inputs: Vec<&str> = suite.inputs.iter().map(String::as_str).collect();
    // As text, in which NaN equals NaN and -0 differs from 0.
    assert_eq!(format!("{:?}", Suite::parse("a.csv", &bytes, &inputs).unwrap()), format!("{suite:?}"));
    let sent: Suite = serde_json::from_str(&serde_json::to_string(suite).unwrap()).unwrap();
    assert_eq!(format!("{sent:?}"), format!("{suite:?}"));
}

#[test]
fn a_table_becomes_stimuli_in_the_order_of_the_program() {
    let suite = parse(CLEAN).unwrap();
    assert_eq!((suite.names(), &suite.parameters), (vec!["slow".into(), "fast".into()], &vec!["mass".into()]));
    let program = compiled(&[("u[1]", Type::Double), ("pedal pos", Type::Double)], &["mass"]).program;
    let slow = &suite.stimuli(&program).unwrap()[0];
    assert_eq!((&slow.times[..], &slow.rows[..]), (&[0.0, 1.5][..], &[1.0, 0.5, 0.0, 0.5][..]));
    assert_eq!(slow.parameters, [900.0]);
    assert_eq!(parse("time,u[1],pedal pos\n0,1,2").unwrap().names(), ["drive"]);
}

#[test]
fn parameters_alone_need_no_time() {
    let values = |text: &str| {
        let suite = Suite::parse("p.csv", text.as_bytes(), &[]).unwrap();
        suite.tests.into_iter().map(|test| (test.name, test.parameters)).collect::<Vec<_>>()
    };
    assert_eq!(values("test,Tank/h 0:Value\n1,0.5\n2,3"), [("1".into(), vec![0.5]), ("2".into(), vec![3.0])]);
    assert_eq!(values("Masses\n\nmass;drag\n900,5;0,25"), [("p".into(), vec![900.5, 0.25])]);
}

#[test]
fn spreadsheets_output_reads_like_a_clean_table() {
    for text in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace("0.5", "\"0,5\"").replace("1.5", "\"1,5\"").replace("1200.25", "\"1200,25\""),
        format!("Drive cycles, winter; 2024\nTest,,,,\n\n{}", CLEAN.replace('\n', ",,\n,,,,\n\n")),
        CLEAN.replace("test,time,pedal pos,u[1]", " Test ,TIME (s),Pedal_Pos, U [1]"),
        CLEAN.replace(",1,", ", TRUE ,").replace(",0,900", ",False,900").replace('-', "−"),
        CLEAN.replace("slow,1.5,0.5,0,900", ",1.5,,0,"),
        CLEAN.replace('\n', ",checked\n").replacen("checked", "Remarks", 1),
    ] {
        assert_eq!(parse(&text), parse(CLEAN), "{text}");
    }
    let unicode_text = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    let bytes = Vec::from_iter(unicode_text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(Suite::parse("tests/drive.csv", &bytes, &INPUTS).ok(), parse(CLEAN).ok());
}

#[test]
fn mistakes_have_a_row_and_a_remedy() {
    for (right, wrong, expected) in [
        ("pedal pos", "pedal pso", "row 1: there is no column for `pedal pos`; the column `pedal pso` is unknown"),
        ("time", "t", "row 1: there is no column for `time`"),
        ("mass", "u[2]", "row 1, column 5 (`u[2]`): this is no input"),
        ("mass", "u[1]", "row 1, column 5 (`u[1]`): an earlier column has this name"),
        ("slow,1.5", "\r\n\r\nslow,-1", "row 5, column 2 (`time`): time runs backwards, from 0 to -1"),
        ("fast,0", "fast,1", "row 4, column 2 (`time`): a test begins here, at 1"),
        ("1200.25", "checked", "it is read as a parameter: remove it"),
        ("slow,1.5", "slow,", "row 3, column 2 (`time`): `` is not a time"),
        ("slow,1.5", "other,0,0,0,0\nslow,0", "row 4: row 2 also began a test `slow`"),
        ("-2", "2 km", "row 4, column 3 (`pedal pos`): `2 km` is not a number"),
        ("-2", "", "row 4, column 3 (`pedal pos`): this is empty, in the first row of a test"),
        ("1200.25", "1200,25", "row 4, column 6: this column has no name"),
        (",1200.25", "", "row 4: it has 4 of the 5 cells"),
        ("1200.25", "\"1,200\"", "row 4, column 5 (`mass`): `1,200` and `0.5` in row 2 have different marks"),
    ] {
        let error = parse(&CLEAN.replacen(right, wrong, 1)).unwrap_err();
        assert!(error.starts_with("tests/drive.csv: ") && error.contains(expected), "{wrong}: {error}");
    }
    assert!(parse("time;pedal pos;u[1]\n0;1.500;1").unwrap_err().contains("or separate thousands"));
    assert!(parse("time,pedal pos,u[1]\n").unwrap_err().contains("no row below the header"));
    assert!(parse("").unwrap_err().contains("no header row"));
}

#[test]
fn any_suite_reads_back_exactly() {
    let strings = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let rows = vec![0.1 + 0.2, -0.0, f64::NAN, 1e-300, f64::NEG_INFINITY, 1.234, f64::MAX, 5.0];
    let test =
        |name: &str| Test { name: name.into(), times: vec![0.0, 1e-7], rows: rows.clone(), parameters: vec![3.0] };
    let mut suite = Suite {
        inputs: strings(&["Time", "time", "test", "=a;b,\"c\""]),
        parameters: strings(&["-Gain, 2:Gain"]),
        tests: ["=1+1", "'@x", "a,\nb", "test"].map(test).into(),
    };
    assert_round_trip(&suite);
    (suite.inputs, suite.parameters) = Default::default();
    suite.tests = vec![Test { name: "1".into(), ..Test::default() }];
    assert_round_trip(&suite);
    (suite.parameters, suite.tests[0].parameters) = (strings(&["Time"]), vec![1.0]);
    assert_round_trip(&suite);
}

#[test]
fn generated_tests_keep_to_domains_and_types() {
    let inputs = [("u[1]", Type::Double), ("u[2]", Type::INT8), ("ramp", Type::Double), ("on", Type::Boolean)];
    let model = compiled(&inputs, &["mass"]);
    let ramp = Domain { shape: Shape::Linear, ..domain("ramp", Values::Range(0.0, 8.0), 2) };
    let plan = TestPlan {
        generate: 30,
        inputs: vec![domain("u", Values::Range(-1.5, 1.5), 3), ramp],
        parameters: vec![domain("mass", Values::Set(vec![900.0, 1800.0]), 5)],
        ..TestPlan::default()
    };
    let (suite, assumptions) = plan.suite(&[], &model, 1, "m").unwrap();
    let assumed = "The input `on` has no domain under [models.inputs]; assumed { range = [0, 1], points = 5 }.";
    assert_eq!(assumptions, [assumed]);
    let column = |test: &Test, input: usize| test.rows.iter().skip(input).step_by(4).copied().collect::<Vec<_>>();
    let seen = |input: usize| {
        let mut values: Vec<f64> = suite.tests.iter().flat_map(|test| column(test, input)).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    };
    assert_eq!((seen(0).len(), seen(1), seen(3)), (90, vec![-1.0, 0.0, 1.0], vec![0.0, 1.0]));
    assert!(seen(0).iter().all(|value| value.abs() <= 1.5));
    for test in &suite.tests {
        assert_eq!(test.times, [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0]);
        assert!(column(test, 0).chunks(3).all(|piece| piece == [piece[0]; 3]));
        assert!(column(test, 2).windows(3).all(|line| (line[0] + line[2] - 2.0 * line[1]).abs() < 1e-12));
        assert!([900.0, 1800.0].contains(&test.parameters[0]));
    }
    assert_round_trip(&suite);

    let mut long = model.clone();
    long.program = {
        let mut b = Builder::default();
        b.input("ramp".into(), Type::Double);
        b.schedule(Phases::default(), Solver::Ode1, Clock::new(1e-6, 10.0));
        b.finish()
    };
    let ramps = TestPlan { inputs: plan.inputs[1..].into(), parameters: Vec::new(), ..plan.clone() };
    assert!(ramps.suite(&[], &long, 1, "m").unwrap_err().message.contains("over 100,000,000 values"));

    let shorter = |seed, name| TestPlan { generate: 5, ..plan.clone() }.suite(&[], &model, seed, name).unwrap().0.tests;
    assert_eq!(shorter(1, "m"), suite.tests[..5]);
    assert!(shorter(2, "m") != shorter(1, "m") && shorter(1, "n") != shorter(1, "m"));
}

#[test]
fn generated_tests_spread_out_and_never_change() {
    let parameters = vec![domain("p", Values::Range(0.0, 1.0), 1)];
    let plan = TestPlan { generate: 20, parameters, ..TestPlan::default() };
    let tests = plan.suite(&[], &compiled(&[], &["p"]), 1, "m").unwrap().0.tests;
    let mut values: Vec<f64> = tests.iter().map(|test| test.parameters[0]).collect();
    // Recorded from this generator: stored results depend on its stream.
    assert_eq!(values[19], 0.24665809620041956);
    values.sort_by(f64::total_cmp);
    // Twenty independent draws are this far apart about once in 1,000 times.
    assert!(values.windows(2).all(|pair| pair[1] - pair[0] > 0.0155), "{values:?}");
}

#[test]
fn declared_limits_bound_an_assumed_domain() {
    let mut model = compiled(&[("v[1]", Type::UINT8), ("v[2]", Type::UINT8), ("level", Type::Single)], &[]);
    model.input_limits = vec![(None, None), (None, None), (Some(2.0), Some(3.0))];
    let (_, assumptions) = TestPlan { generate: 1, ..TestPlan::default() }.suite(&[], &model, 1, "m").unwrap();
    assert!(assumptions[0].contains("`v[1]` to `v[2]`") && assumptions[0].contains("[0, 10]"), "{assumptions:?}");
    assert!(assumptions[1].contains("`level`") && assumptions[1].contains("[2, 3]"), "{assumptions:?}");
}

#[test]
fn a_model_without_inputs_or_parameters_has_one_test() {
    let plan = TestPlan { generate: 20, ..TestPlan::default() };
    assert_eq!(plan.suite(&[], &compiled(&[], &[]), 1, "m").unwrap().0.names(), ["generated-1"]);
}

#[test]
fn a_plan_must_fit_the_model() {
    let model = compiled(&[("pedal pos", Type::Double), ("u[1]", Type::UINT8)], &["mass"]);
    let parameters = vec![domain("mass", Values::Range(1.0, 2.0), 1)];
    let plan = TestPlan { files: vec!["a.csv".into(), "b.csv".into()], generate: 1, parameters, ..TestPlan::default() };
    let error = |plan: &TestPlan, tables: &[Suite]| plan.suite(tables, &model, 1, "m").unwrap_err().to_string();
    let with = |name, values| TestPlan { inputs: vec![domain(name, values, 1)], ..plan.clone() };
    assert!(error(&with("pedal", Values::Range(0.0, 1.0)), &[]).contains("no such input; did you mean `pedal pos`?"));
    assert!(error(&with("u", Values::Range(0.0, 300.0)), &[]).contains("uint8, which has no value 300"));
    assert!(error(&with("u", Values::Range(0.2, 0.8)), &[]).contains("no value from 0.2 to 0.8"));
    assert!(error(&with("u", Values::Set(vec![0.5])), &[]).contains("no value 0.5"));

    let table = |parameter| parse(&CLEAN.replace("mass", parameter)).unwrap();
    assert_eq!(plan.parameter_names(&[table("MASS")]).unwrap(), ["mass"]);
    assert_eq!(plan.suite(&[table("MASS")], &model, 1, "m").unwrap().0.names(), ["slow", "fast", "generated-1"]);
    assert!(plan.parameter_names(&[table("drag")]).unwrap_err().message.contains("no value for the parameter `drag`"));
    assert!(
        error(&plan, &[table("mass"), table("mass")]).starts_with("b.csv: the test `slow` has the name of one in a")
    );
    let bare = parse("time,u[1],pedal pos\n0,1,2").unwrap();
    assert!(error(&plan, &[bare]).starts_with("a.csv: there is no column for `mass`"));
}
