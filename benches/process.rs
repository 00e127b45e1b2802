//! Timing a whole process.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Finished {
    pub stdout: String,
    pub ms: f64,
    /// The peak resident size, mapped pages included; 0 where the system does not tell.
    pub peak_bytes: usize,
    /// Those that it read from a disk, and not from the page cache; likewise.
    pub disk_bytes: usize,
}

/// `None` if the program is not installed. Any status but 0 and 1 is a failure.
pub fn run(command: &mut Command) -> Option<Finished> {
    let started = Instant::now();
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().ok()?;
    let (mut stdout, mut stderr) = (String::new(), String::new());
    child
        .stdout
        .take()?
        .read_to_string(&mut stdout)
        .and(child.stderr.take()?.read_to_string(&mut stderr))
        .expect("the output is text");
    let (status, [peak_bytes, disk_bytes]) = wait(child);
    assert!(
        status == Some(0) || (status == Some(1) && stderr.is_empty()),
        "{:?} failed: {stderr}",
        command.get_program()
    );
    Some(Finished { stdout, ms: started.elapsed().as_secs_f64() * 1e3, peak_bytes, disk_bytes })
}

#[cfg(target_os = "linux")]
fn wait(child: std::process::Child) -> (Option<i32>, [usize; 2]) {
    // SAFETY: all zeros is a valid `rusage`, both pointers are to live values, and the child is ours.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    let bytes = [usage.ru_maxrss as usize * 1024, usage.ru_inblock as usize * 512];
    (libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)), bytes)
}

#[cfg(not(target_os = "linux"))]
fn wait(mut child: std::process::Child) -> (Option<i32>, [usize; 2]) {
    (child.wait().ok().and_then(|status| status.code()), [0; 2])
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Up to `runs` results of `measure`; fewer once five seconds have been spent.
pub fn repeat<T>(runs: usize, mut measure: impl FnMut() -> Option<T>) -> Option<Vec<T>> {
    let started = Instant::now();
    (0..runs)
        .take_while(|&run| run == 0 || started.elapsed().as_secs() < 5)
        .map(|_| measure())
        .collect()
}
