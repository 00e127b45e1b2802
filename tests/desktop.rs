//! The real program on a real X server, with the system's file dialog and a real drag.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Folder, program};

/// Ends the process when the test ends, however it does.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Desktop {
    display: String,
    folder: Folder,
    _server: Running,
}

/// Repeats `attempt` until it gives something. Only a hang reaches the limit.
#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        std::thread::sleep(Duration::from_millis(250));
        match attempt() {
            Some(value) => return value,
            None => assert!(started.elapsed().as_secs() < 90, "nothing happened"),
        }
    }
}

impl Desktop {
    fn start() -> Self {
        let arguments =
            ["-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"];
        let mut server =
            Running(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn().unwrap());
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { display: format!(":{number}"), folder: Folder::new(), _server: server }
    }

    fn spawn(&self, command: &mut Command) -> Running {
        // With no session bus to find a portal on, the dialog is zenity's.
        let no_bus = format!("unix:path={}/no-bus", self.folder.path().display());
        command
            .env("DISPLAY", &self.display)
            .env("DBUS_SESSION_BUS_ADDRESS", no_bus)
            .env_remove("WAYLAND_DISPLAY");
        command.env("XDG_DATA_HOME", self.folder.path()).current_dir(self.folder.path());
        Running(command.stderr(Stdio::null()).spawn().unwrap())
    }

    fn xdotool(&self, arguments: &[&str]) -> String {
        String::from_utf8(
            Command::new("xdotool")
                .env("DISPLAY", &self.display)
                .args(arguments)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    }

    fn find(&self, title: &str) -> Option<String> {
        self.xdotool(&["search", "--onlyvisible", "--name", title])
            .lines()
            .next()
            .map(str::to_owned)
    }

    /// Opens a dialog with `keys`, and gives it the file's path.
    fn use_dialog(&self, window: &str, keys: &str, name: &str) {
        let dialog = || {
            self.xdotool(&["search", "--onlyvisible", "--class", "zenity"])
                .lines()
                .next()
                .map(str::to_owned)
        };
        self.xdotool(&["windowfocus", "--sync", window, "sleep", "1", "key", keys]);
        let path = self.folder.path().join(name);
        self.xdotool(&[
            "windowfocus",
            "--sync",
            &eventually(dialog),
            "sleep",
            "2",
            "key",
            "ctrl+l",
            "ctrl+a",
        ]);
        self.xdotool(&["type", path.to_str().unwrap()]);
        eventually(|| {
            self.xdotool(&["sleep", "1", "key", "Return", "sleep", "1"]);
            dialog().is_none().then_some(())
        });
    }

    /// What the open tab exports, through the real save dialog.
    fn result(&self, window: &str, name: &str) -> String {
        self.use_dialog(window, "ctrl+s", name);
        eventually(|| std::fs::read_to_string(self.folder.path().join(name)).ok())
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool, zenity and Python's GTK 3 bindings"]
fn files_come_through_the_dialog_and_by_a_drag() {
    let desktop = Desktop::start();
    desktop.folder.write("codes.txt", "000\n001\n011\n");
    let graph = desktop.folder.write(
        "мой граф.mtx",
        "%%MatrixMarket matrix coordinate pattern general\n3 3 3\n1 2\n2 3\n3 1\n",
    );
    let mut app = desktop.spawn(&mut program());
    let window = eventually(|| desktop.find("^Warpdesk$"));
    desktop.xdotool(&[
        "windowmove",
        &window,
        "0",
        "0",
        "windowfocus",
        "--sync",
        &window,
        "sleep",
        "1",
        "key",
        "ctrl+4",
        "sleep",
        "1",
    ]);

    desktop.use_dialog(&window, "ctrl+o", "codes.txt");
    eventually(|| desktop.find("^codes.txt"));
    assert_eq!(desktop.result(&window, "pairs.csv"), "a,b,distance\n1,2,1\n2,3,1\n");

    let _source = desktop.spawn(
        Command::new("/usr/bin/python3")
            .args(["-c", include_str!("support/drag_source.py")])
            .arg(graph),
    );
    let source = eventually(|| desktop.find("^Drag source$"));
    desktop.xdotool(&["windowmove", "--sync", &source, "1400", "400"]);
    eventually(|| {
        desktop.xdotool(&["mousemove", "1450", "450", "sleep", "0.3", "mousedown", "1"]);
        ["1420", "1350", "1100", "800", "600"]
            .iter()
            .for_each(|x| _ = desktop.xdotool(&["mousemove", x, "450", "sleep", "0.3"]));
        desktop.xdotool(&["mouseup", "1", "sleep", "2"]);
        desktop.find("\\.mtx")
    });
    assert_eq!(
        desktop.result(&window, "vertices.csv"),
        "vertex,degree,triangles,clustering\n1,2,1,1\n2,2,1,1\n3,2,1,1\n"
    );

    desktop.xdotool(&["windowfocus", "--sync", &window, "key", "ctrl+q"]);
    assert!(eventually(|| app.0.try_wait().unwrap()).success());
    assert!(
        String::from_utf8(desktop.folder.read("warpdesk/settings.json"))
            .unwrap()
            .contains("codes.txt")
    );
}

#[test]
#[ignore = "needs Xvfb, xdotool and zenity"]
fn closing_the_window_during_a_save_leaves_no_file() {
    let desktop = Desktop::start();
    // These have 45 billion pairs, which no disk takes before the test ends.
    desktop.folder.write("codes.txt", "ACGTACGT\n".repeat(300_000) + &"ACGTACGA\n".repeat(150_000));
    let mut app = desktop.spawn(program().arg("codes.txt"));
    let window = eventually(|| desktop.find("^codes.txt"));
    desktop.xdotool(&["sleep", "3"]);
    desktop.use_dialog(&window, "ctrl+s", "pairs.csv");
    let has_draft = || desktop.folder.names().iter().any(|name| name.starts_with(".warpdesk-"));
    eventually(|| has_draft().then_some(()));
    desktop.xdotool(&["windowfocus", "--sync", &window, "key", "ctrl+q"]);
    assert!(eventually(|| app.0.try_wait().unwrap()).success());
    assert!(!has_draft() && !desktop.folder.path().join("pairs.csv").exists());
}
