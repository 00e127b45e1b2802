//! A GPU that is missing, unusable, failing or short of memory.

use std::fmt::Write;

use serde_json::Value;
use warpdesk::unstable::{
    DISPLAY_RESERVE, Device, Engine, EngineOptions, Error, Job, Text, hamming, search, triangles,
};

use crate::faults::WORKLOADS;
use crate::support::{Folder, GPU, Output, Rig, program, run_with_input, text};

/// Each workload with an input that needs more than 64 MiB on a GPU.
struct LargeInputs(Folder);

impl LargeInputs {
    const COMMANDS: [&str; 5] = [
        "grep 77$ edges",
        "histogram edges",
        "shift --key=1 --digits --verify edges",
        "hamming --within=1 codes",
        "triangles edges",
    ];

    fn new() -> Self {
        let (folder, mut edges, mut codes) = (Folder::new(), String::new(), String::new());
        (0..3_000_000).for_each(|a| _ = writeln!(edges, "{a} {}\n{a} {}", a + 1, a + 2));
        (0..2_000_000u64).for_each(|code| _ = writeln!(codes, "{}", code * 1_000_003));
        folder.write("edges", edges);
        folder.write("codes", codes);
        Self(folder)
    }

    fn summary(&self, command: &str) -> Value {
        let mut summary = self.0.run(&Vec::from_iter(command.split(' ').chain(["--json"]))).json();
        summary["result"].as_object_mut().unwrap().remove("verify_ms");
        summary
    }

    /// Texts stream through the GPU, the others run on the CPU, and a note says so.
    fn assert_cpus_answers_with(&self, flags: &str) {
        for (command, device) in Self::COMMANDS.into_iter().zip(["gpu", "gpu", "gpu", "cpu", "cpu"])
        {
            let summary = self.summary(&format!("{command} {flags}"));
            let expected = self.summary(&format!("{command} --device=cpu"));
            assert_eq!(summary["result"], expected["result"], "{command}");
            assert_eq!(summary["device"], device, "{command}");
            assert!(summary["notes"].to_string().contains("GPU memory"), "{summary}");
            assert!(summary["gpu"]["peak_memory"].as_u64().unwrap() <= 64 << 20, "{summary}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_capped_at_64_megabytes_every_answer_is_the_same() {
    let _rig = Rig::new(Device::Gpu, None);
    LargeInputs::new().assert_cpus_answers_with("--device=gpu --gpu-memory=64M");
}

/// A scan that `auto` gives to the GPU, and its answer.
fn run_long_scan(variables: &[(&str, &str)]) -> Value {
    let random = &mut fastrand::Rng::with_seed(1);
    let codes: String =
        (0..50_000).map(|_| format!("{:0128x}\n", random.u128(..)).repeat(2)).collect();
    let arguments = ["hamming", "--within=20", "--threads=1", "--repeat=2", "--json"];
    let output =
        Output::of(program().envs(variables.iter().copied()).args(arguments), codes.as_bytes());
    assert_eq!(output.json()["result"]["pairs"], 50_000);
    output.json()
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_that_cannot_load_the_kernels_auto_says_why() {
    let _rig = Rig::new(Device::Gpu, None);
    assert_eq!(run_long_scan(&[])["device"], "gpu");
    let summary = run_long_scan(&[("CUDA_DISABLE_PTX_JIT", "1"), ("CUDA_CACHE_DISABLE", "1")]);
    assert_eq!(summary["device"], "cpu");
    assert!(summary["notes"].to_string().contains("since the GPU driver reported"), "{summary}");
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_whose_memory_another_program_takes_every_answer_is_the_same() {
    use cudarc::driver::{CudaContext, result};
    let _all = GPU.write();
    let context = CudaContext::new(0).unwrap();
    let take_all_but = |left: usize| {
        let mut taken = Vec::new();
        while let spare @ 4_000_000.. = context.mem_get_info().unwrap().0.saturating_sub(left)
            // SAFETY: the memory is never touched.
            && let Ok(block) = unsafe { result::malloc_sync(spare / 2) }
        {
            taken.push(block);
        }
        taken
    };

    // While this process runs, what it has loaded makes room, and what does not fit streams.
    let engine = Engine::new(EngineOptions { device: Device::Gpu, ..Default::default() }).unwrap();
    let (first, second) = (text("a\n".repeat(60_000_000)), text("b\n".repeat(200_000_000)));
    let count_lines = |text: &Text| {
        let (job, query) = (Job::default(), crate::search::query("."));
        let scan = || search::run(&engine, text, &search::compile(&query, &job)?, None, &job);
        (engine.install(scan).unwrap().selected_count(), job.report())
    };
    assert_eq!(count_lines(&first).0, 60_000_000);
    let mut taken = take_all_but(DISPLAY_RESERVE + (16 << 20));
    let (lines, report) = count_lines(&second);
    assert!(lines == 200_000_000 && report.gpu.is_some(), "{lines}, {report:?}");
    assert!(report.notes[0].contains("the rest streams"), "{report:?}");
    // The driver takes a little for itself at any time.
    assert!(context.mem_get_info().unwrap().0 > DISPLAY_RESERVE - (16 << 20));

    // A new process cannot even start the GPU.
    taken.extend(take_all_but(16 << 20));
    let summary = run_long_scan(&[]);
    assert!(summary["notes"].to_string().contains("have taken its memory"), "{summary}");
    let refused = run_with_input(&["histogram", "--device=gpu"], "a");
    refused.assert_fails_with("other programs have taken its memory");
    // SAFETY: each block was allocated above, and is freed once.
    taken.into_iter().for_each(|block| unsafe { result::free_sync(block) }.unwrap());

    // Once there is room, the rest is uploaded to stay.
    let (lines, report) = count_lines(&second);
    assert!(lines == 200_000_000 && report.notes.is_empty(), "{lines}, {report:?}");
    assert_eq!(engine.started_gpu().unwrap().resident_inputs()[0].bytes, 400_000_000);
    assert_eq!(count_lines(&first).0, 60_000_000);
}

on_both_devices! {
    fn too_little_gpu_memory_changes_no_answer(rig) {
        let ring: String = (0..300_000u64).map(|a| format!("{a} {}\n{a} {}\n", (a + 1) % 300_000, (a + 2) % 300_000)).collect();
        let numbers: String = (0..1 << 17).map(|number| format!("{number}\n")).collect();
        let counts = rig.with_gpu_memory(1 << 20).try_run(|engine, job| {
            let edges = triangles::read(&text(&ring), &triangles::ReadOptions::default(), job)?;
            let codes = hamming::read(&text(&numbers), &hamming::ReadOptions::default(), job)?;
            let pairs = hamming::run(engine, &codes, None, crate::hamming::within(1), job)?;
            let counts = (triangles::run(engine, &edges, false, job)?.triangles, pairs.count());
            Ok((counts, job.report().notes.iter().any(|note| note.contains("not enough GPU memory"))))
        });
        assert_eq!(counts.unwrap(), ((300_000, 17 << 16), rig.engine.device() == Device::Gpu));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_that_fails_auto_goes_on_with_the_cpu() {
    let rig = Rig::new(Device::Gpu, None);
    let attempt = || {
        rig.try_run(|engine, job| {
            let value = engine.run(
                job,
                Default::default,
                |_| Err(Error::Gpu("a launch failed".to_owned())),
                || Ok(7),
            )?;
            Ok((value, job.report().gpu, job.report().notes))
        })
    };
    assert!(attempt().is_err());
    rig.engine.set_device(Device::Auto);
    assert_eq!(
        attempt().unwrap(),
        (7, None, vec!["ran on the CPU, since a launch failed".to_owned()])
    );
}

#[test]
fn without_a_gpu_asking_for_one_fails_and_devices_says_why() {
    let run = |command: &str| {
        Output::of(program().env("CUDA_VISIBLE_DEVICES", "").args(command.split(' ')), b"")
    };
    WORKLOADS.iter().for_each(|workload| {
        run(&format!("{workload} --device=gpu")).assert_fails_with("no GPU can be used: ")
    });
    assert!(run("devices").text().contains("No GPU can be used: "));
}
