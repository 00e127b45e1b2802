//! `grep` on logs, as people type it.

use serde_json::json;

use crate::support::{Folder, Output, as_people_save, gzip, lines, run_with_input};

const APP: &str = "\
2024-05-17 20:38:59,900 INFO paid user=ann ms=12
2024-05-17 20:39:00,000 ERROR failed ms=900
java.io.IOException: closed user=bob
\tat Main.run
2024-05-17 20:41:10,000 warn slow user=\"=1+1\" ms=300.5
";

/// `arguments` are parted by spaces, and `_` is the empty pattern.
fn grep(folder: &Folder, arguments: &str) -> Output {
    let words = arguments.split(' ').map(|word| if word == "_" { "" } else { word });
    folder.run(&Vec::from_iter(["grep"].into_iter().chain(words)))
}

fn folder_with(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    folder
}

fn printed(folder: &Folder, arguments: &str) -> String {
    let output = grep(folder, arguments);
    assert!(
        output.status == 0 && !output.stderr.contains("warning"),
        "{arguments}: {}",
        output.stderr
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn tables_are_the_same_however_the_log_was_saved() {
    let folder = Folder::new();
    for (how, bytes) in as_people_save(APP) {
        folder.write("log", bytes);
        if how == "CR" {
            assert!(grep(&folder, "_ --count-by level log").stderr.contains("warning: "));
            continue;
        }
        for (arguments, expected) in [
            ("_ --count-by level", "value,count / ERROR,1 / INFO,1 / WARN,1"),
            ("_ --count-by user --top 2", "value,count / '=1+1,1 / ann,1"),
            ("_ --where ms>=300.5 --show 3,ms", "3,ms / ERROR,900 / warn,300.5"),
            (
                "_ --records --where user=bob --show time,level,user",
                "time,level,user / 2024-05-17T20:39:00Z,ERROR,bob",
            ),
            (
                "_ --records --timeline 1m",
                "start,count / 2024-05-17T20:38:00Z,1 / 2024-05-17T20:39:00Z,1 / 2024-05-17T20:40:00Z,0 / 2024-05-17T20:41:00Z,1",
            ),
            (
                r"ms=(?<whole>\d+) --stats whole",
                "count,min,max,sum,mean,p50,p90,p95,p99 / 3,12,900,1212,404,300,900,900,900",
            ),
            ("_ --fields", "level / user / ms / time / kind / file"),
        ] {
            assert_eq!(printed(&folder, &format!("{arguments} log")), lines(expected), "{how}");
        }
    }
}

#[test]
fn records_match_count_and_print_whole() {
    let folder = folder_with(&[("log", APP)]);
    let numbers = |arguments: &str| {
        let text = printed(&folder, &format!("-n {arguments} log"));
        String::from_iter(text.lines().map(|line| &line[..1]))
    };
    for (arguments, expected) in [
        ("--records Main --and failed", "234"),
        ("--records -v Main", "15"),
        ("--records ms --not closed", "15"),
        ("--records -m 2 ms", "1234"),
        ("--records -B 1 closed", "1234"),
        ("_ --since 2024-05-17T20:39 --until 2024-05-17T20:41:10", "234"),
        ("_ --until 2024-05-17T18:39Z --zone Europe/Berlin", "1"),
        ("_ --where user!=ann", "2345"),
        ("_ --where user=", "24"),
        ("_ --where level=warning", "5"),
    ] {
        assert_eq!(numbers(arguments), expected, "{arguments}");
    }
    assert_eq!(printed(&folder, "--records -c ms log"), "3\n");
    assert_eq!(printed(&folder, "--records -o Main log"), "Main\n");
    let result = &grep(&folder, "--records Main log --json").json()["result"];
    assert_eq!((&result["matching_records"], &result["matching_lines"]), (&json!(1), &json!(3)));
    assert_eq!(grep(&folder, "_ --since 2030-01-01 log").status, 1);
}

#[test]
fn files_of_different_forms_merge_by_time_and_then_by_their_order() {
    let folder =
        folder_with(&[("b", "17/May/2024:22:39:00 +0200 b1\n17/May/2024:20:00:00 +0000 b2")]);
    folder.write("a.gz", gzip(b"{\"ts\":1715978340}\n  more\n{\"ts\":1715978339.5}\n"));
    let merged = printed(&folder, "--merge -n _ b a.gz");
    let places = merged.lines().map(|line| line.splitn(3, ':').take(2).collect::<String>());
    assert_eq!(Vec::from_iter(places), ["b2", "a.gz3", "b1", "a.gz1", "a.gz2"]);
    assert_eq!(
        printed(&folder, "-r --include b --merge --count-by file _"),
        lines("value,count / b,2")
    );
}

#[test]
fn columns_follow_the_header_above_them() {
    let w3c = "#Fields: date time status\n2024-05-17 20:00:00 200\n#Fields: status date time\n404 2024-05-17 20:00:01\n";
    let folder = folder_with(&[("iis", w3c), ("csv", "level,2019,\"a,b\"\nx,y,\"z,\"\"\"\n")]);
    assert_eq!(
        printed(&folder, "^[^#] --show status,.time iis"),
        lines("status,.time / 200,20:00:00 / 404,20:00:01")
    );
    assert_eq!(
        printed(&folder, "_ --where a,b=z,\" --show .level,.2019 csv"),
        lines(".level,.2019 / x,y")
    );
}

#[test]
fn doubts_name_their_cause_and_mistakes_are_refused() {
    let folder = folder_with(&[
        ("log", APP),
        ("sheet", "id,note,ms,host\n1,\"two\nlines\",5,a\n2,x,\"1,200\",b\n3,y,7,c\n"),
        ("points", "grouped=941 exact=941\ngrouped=1.204 exact=1.204\ngrouped=7 exact=0.5\n"),
        ("prose", "no time\n"),
        ("dates", "03/04/2021 10:00:00 took=5ms\n"),
    ]);
    for (arguments, expected) in [
        (
            "_ --count-by usr log",
            "no line has the field \"usr\"; those on offer are level, user, ms",
        ),
        ("_ --records prose", "no times were found in prose; --time-format"),
        ("_ --timeline 1d dates", "could also be 2021-04-03; try --time-format '%d/%m/%Y %T'"),
        ("_ --where took>1 dates", "no value of took is a number; the commonest are \"5ms\""),
        ("_ --where ms>1 sheet", "values such as \"1,200\" are left out"),
        ("_ --stats grouped points", "the point in \"1.204\" is read as a decimal point"),
        ("_ --count-by ms sheet", "sheet has line breaks in cells"),
        ("--count-by level log", "log is taken as the pattern"),
        ("_ --stats took dates", "no value is a number; one is \"5ms\""),
    ] {
        let errors = grep(&folder, arguments).stderr;
        assert!(errors.contains("warning: ") && errors.contains(expected), "{arguments}: {errors}");
    }
    assert_eq!(grep(&folder, "_ --stats exact points").stderr, "");
    assert_eq!(
        printed(&folder, "_ --show time --time-format %d/%m/%Y%t%T dates"),
        "time\n2021-04-03T10:00:00Z\n"
    );
    for (arguments, expected) in [
        ("_ --since yesterday log", "is no time such as"),
        ("_ --since 2024-05-18 --until 2024-05-17 log", "--until is before --since"),
        ("_ --timeline 1ns log", "choose a greater width"),
        ("_ --zone Mars --records log", "is no time zone"),
        ("_ --where ms log", "is no condition"),
        ("_ --count-by a --stats b log", "cannot be used with"),
        ("_ --count-by a -c log", "cannot be used with"),
        ("_ --records -b log", "cannot be used with"),
        ("_ --records absent", "absent: "),
    ] {
        grep(&folder, arguments).assert_fails_with(expected);
    }
    assert_eq!(
        grep(&folder, "_ --count-by ms sheet").text(),
        lines("value,count / \"1,200\",1 / 7,1")
    );
    let piped = run_with_input(&["grep", "", "--stats", "ms", "--json"], APP).json();
    assert_eq!(
        (&piped["result"]["stats"]["p50"], &piped["result"]["missing"]),
        (&json!(300.5), &json!(2))
    );
    assert_eq!(run_with_input(&["grep", "", "--count-by", "kind"], "").status, 1);
}
