use jiff::Timestamp;

use super::choice::Choice;
use super::*;

fn choice_for(lines: &[impl AsRef<str>], options: &TimeOptions) -> Option<Choice> {
    let lines = Vec::from_iter(lines.iter().map(|line| line.as_ref().as_bytes().to_vec()));
    let (is_json, is_csv) = (lines[0].ends_with(b"}"), lines[0].ends_with(b",csv"));
    let file_date = "2024-03-10T12:00Z".parse().unwrap();
    let sample = Sample { name: "log", lines: &lines, is_json, is_csv, file_date, is_start: false };
    choose(&sample, options)
}

fn times(lines: &[impl AsRef<str>], options: &TimeOptions) -> Vec<String> {
    let clock = choice_for(lines, options).unwrap().clock;
    let mut timer = clock.timer(false);
    let times = lines.iter().filter_map(|line| timer.time_of(line.as_ref().as_bytes()));
    times.map(|time| timestamp(time).to_string()).collect()
}

#[test]
fn stamps_are_read_as_programs_write_them() {
    for (line, expected) in [
        ("2015-10-18 18:01:47,978 INFO up", "2015-10-18T18:01:47.978Z"),
        ("2015-10-18 18:01:47,978,csv", "2015-10-18T18:01:47Z"),
        ("a.1.2017-05-16_13:53:08 2017-05-16T00:00:00.008+02:00 x", "2017-05-15T22:00:00.008Z"),
        ("2016-12-31 23:59:60 -1234 is no offset", "2016-12-31T23:59:59Z"),
        ("2020-01-02 03:04:05.123456789123 +0000 UTC x", "2020-01-02T03:04:05.123456789Z"),
        ("2020/01/02 03:04:05 [error] 7#7: x", "2020-01-02T03:04:05Z"),
        (r#"::1 - - [17/May/2015:10:05:03 -0130] "GET /1431857103""#, "2015-05-17T11:35:03Z"),
        ("[Sun Dec 04 04:47:44.25 2005] [notice] x", "2005-12-04T04:47:44.25Z"),
        ("Jul  1 09:00:55 host kernel[0]: x", "2023-07-01T09:00:55Z"),
        ("Mar 5, 2021 12:07:09 AM org.Main run", "2021-03-05T00:07:09Z"),
        ("Mar 5, 2021 1:07:09\u{202F}PM org.Main run", "2021-03-05T13:07:09Z"),
        ("2021-03-05 1:07:09 p.m. x", "2021-03-05T13:07:09Z"),
        ("2021-03-05 13:07:09 GMT+2 x", "2021-03-05T11:07:09Z"),
        ("2021-03-05 13:07:09-2 x", "2021-03-05T13:07:09Z"),
        ("17.05.21 20:39:05 x", "2021-05-17T20:39:05Z"),
        ("21-05-17 20:39:05 x", "2021-05-17T20:39:05Z"),
        ("17-May-21 20:39:05 x", "2021-05-17T20:39:05Z"),
        ("2021 May 17 20:39:05 switch x", "2021-05-17T20:39:05Z"),
        ("1:M 05 Mar 2021 13:07:09.120 * Ready", "2021-03-05T13:07:09.12Z"),
        ("E0102 15:04:05.100000 7 main.go:1] x", "2024-01-02T15:04:05.1Z"),
        ("03-17 16:13:38.811  1702  2395 D Window: x", "2023-03-17T16:13:38.811Z"),
        ("081109 203615 148 INFO blk_1608999687919862906", "2008-11-09T20:36:15Z"),
        ("20171224-0:5:3:12|Step|30002312|x", "2017-12-24T00:05:03.012Z"),
        ("[10.30 16:49:06] chrome.exe", "2023-10-30T16:49:06Z"),
        ("- 1117838570 2005.06.03 R02 2005-06-03-15.42.50.675872", "2005-06-03T22:42:50Z"),
        ("134681 node-246 unix.hw down 1077804742 1", "2004-02-26T14:12:22Z"),
        ("1320279566.452687\tCwFs", "2011-11-03T00:19:26.452687Z"),
        ("ts=1320279566452 x", "2011-11-03T00:19:26.452Z"),
        ("1320279566452687123 x", "2011-11-03T00:19:26.452687123Z"),
        ("25/03/2021 1:02:03 PM x", "2021-03-25T13:02:03Z"),
        ("23:10:05.120 [main] INFO x", "2024-03-09T23:10:05.12Z"),
        (
            r#"{"load_timestamp":1445680800424,"timestamp":1446249499322}"#,
            "2015-10-30T23:58:19.322Z",
        ),
        (
            r#"{"msg":"2001-01-01 00:00:00","t":{"$date":"2020-05-01T15:16:17Z"}}"#,
            "2020-05-01T15:16:17Z",
        ),
        (r#"2020-05-01T15:16:17Z stdout F {"ts":1446249499}"#, "2020-05-01T15:16:17Z"),
    ] {
        assert_eq!(times(&[line], &TimeOptions::default()), [expected], "{line}");
    }
}

#[test]
fn years_step_back_from_the_last_line() {
    let (lines, none) = (["Dec 31 23:59:58 a", "Jan  1 00:00:02 b"], TimeOptions::default());
    assert_eq!(times(&lines, &none), ["2023-12-31T23:59:58Z", "2024-01-01T00:00:02Z"]);
    // The file's own date, as after copying it, does not cut it in two.
    let around = ["Mar  1 00:00:00 a", "Mar 20 00:00:00 b"];
    assert_eq!(times(&around, &none), ["2023-03-01T00:00:00Z", "2023-03-20T00:00:00Z"]);
    let zone = parse_zone("Europe/Berlin").ok();
    let told = TimeOptions { year: Some(2017), zone, format: None };
    assert_eq!(times(&lines[1..], &told), ["2016-12-31T23:00:02Z"]);
    assert_eq!(choice_for(&lines, &none).unwrap().notes.len(), 2);
    assert!(choice_for(&lines, &told).unwrap().notes.is_empty());
}

#[test]
fn a_day_that_could_be_the_month_is_a_doubt_that_its_hint_settles() {
    let (lines, none) =
        (["03/04/2021 10:00:00,5 a", "04/04/2021 10:00:00,5 b"], Default::default());
    assert_eq!(times(&lines, &none)[0], "2021-04-03T10:00:00.5Z");
    let hint = choice_for(&lines, &none).unwrap().doubt.unwrap().hint.unwrap();
    let told = TimeOptions { format: check_format(&hint.values[0]).ok(), ..none.clone() };
    assert_eq!(times(&lines, &told)[0], "2021-03-04T10:00:00.5Z");
    assert!(choice_for(&lines, &told).unwrap().doubt.is_none());
    assert!(choice_for(&["17-05-21 20:39:05 a"], &none).unwrap().doubt.is_some());
    assert!(choice_for(&[lines[0], "13/04/2021 10:00:00 c"], &none).unwrap().doubt.is_none());
}

#[test]
fn a_zone_that_is_only_named_is_a_doubt_until_it_is_told() {
    let told = TimeOptions { zone: parse_zone("Europe/Berlin").ok(), ..Default::default() };
    for line in ["2021-05-17 12:00:00.0 CEST [7] LOG:  up", "Mon May 17 12:00:00 CEST 2021 up"] {
        let doubt = |options: &TimeOptions| choice_for(&[line], options).unwrap().doubt;
        assert!(
            doubt(&TimeOptions::default()).unwrap().cause.contains("CEST")
                && doubt(&told).is_none()
        );
        assert_eq!(times(&[line], &told), ["2021-05-17T10:00:00Z"]);
    }
}

#[test]
fn numbers_and_prose_are_no_log() {
    let random = &mut fastrand::Rng::with_seed(1);
    let calls = Vec::from_iter((0..40).map(|_| format!("{} x", random.u32(2_000_000_000..))));
    assert!(choice_for(&calls, &TimeOptions::default()).is_none());
    let prose = ["We met on 2020-01-02 10:00.", "It rained.", "So it goes."];
    assert!(!choice_for(&prose, &TimeOptions::default()).unwrap().is_log);
}

#[test]
fn random_times_come_back_as_jiff_wrote_them() {
    let formats = [
        "%Y-%m-%dT%H:%M:%S%.f%:z",
        "%Y-%m-%d %H:%M:%S,%9f %z",
        "%Y/%m/%d %H:%M:%S%.f",
        "[%d/%b/%Y:%H:%M:%S%.f %z]",
        "[%a %b %d %H:%M:%S%.f %Y]",
        "%B %-d, %Y %-I:%M:%S%.f %p",
        "%d.%m.%Y %H:%M:%S%.f",
        "%y%m%d %H%M%S%.f",
        "%Y%m%dT%H%M%S%.f%z",
    ];
    for seed in 0..400 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let format = random.choice(formats).unwrap();
        let zone = random.choice(["UTC", "America/St_Johns", "Asia/Kolkata", "-08:00"]).unwrap();
        let options = TimeOptions { zone: parse_zone(zone).ok(), ..TimeOptions::default() };
        let (mut time, step) = (random.i64(1e18 as i64..3e18 as i64), 10i64.pow(random.u32(3..16)));
        let (mut lines, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..30 {
            time += random.i64(-step / 4..step);
            let written = timestamp(time).to_zoned_datetime(options.zone());
            lines.push(format!("host-{} {} took 12:3 ms", random.u8(..), written.strftime(format)));
            let read: Timestamp = match format.contains('z') {
                true => written.timestamp(),
                false => options.zone().to_timestamp(written.datetime()).unwrap(),
            };
            expected.push(read.to_string());
        }
        assert_eq!(times(&lines, &options), expected, "seed {seed}: {}", lines[0]);
    }
}
