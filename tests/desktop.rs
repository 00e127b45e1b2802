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

    /// Starts the program, and gives its window the keyboard at the screen's top left.
    fn open(&self, command: &mut Command, title: &str) -> (Running, String) {
        let app = self.spawn(command);
        let window = eventually(|| self.find(title));
        self.xdotool(&[
            "windowmove",
            &window,
            "0",
            "0",
            "windowfocus",
            "--sync",
            &window,
            "sleep",
            "1",
        ]);
        (app, window)
    }

    /// What another program gets when it pastes.
    fn clipboard(&self, format: &str) -> Vec<u8> {
        let mut xclip = Command::new("timeout");
        xclip.args(["5", "xclip", "-out", "-selection", "clipboard", "-target", format]);
        xclip.env("DISPLAY", &self.display).output().unwrap().stdout
    }

    /// Another program that offers `text` for pasting.
    fn offer(&self, text: &str) -> Running {
        let mut xclip = Command::new("xclip");
        let file = self.folder.write("offered", text);
        let owner = self.spawn(
            xclip.args(["-quiet", "-selection", "clipboard"]).arg(file).stdout(Stdio::null()),
        );
        eventually(|| (self.clipboard("UTF8_STRING") == text.as_bytes()).then_some(()));
        owner
    }

    /// Copies all of Search's matching lines until they are the `expected` ones.
    fn expect_matches(&self, expected: &str) {
        eventually(|| {
            self.xdotool(&[
                "mousemove",
                "400",
                "330",
                "sleep",
                "0.3",
                "click",
                "1",
                "sleep",
                "0.3",
            ]);
            self.xdotool(&["key", "ctrl+a", "sleep", "0.3", "key", "ctrl+c", "sleep", "0.3"]);
            (self.clipboard("UTF8_STRING") == expected.as_bytes()).then_some(())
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

#[test]
#[ignore = "needs Xvfb, xdotool and xclip"]
fn paths_patterns_and_rows_pass_through_the_clipboard() {
    let desktop = Desktop::start();
    let log = desktop.folder.write("my lög", "grün 1\nblau 2\ngrün 3\n");
    let (_app, _) = desktop.open(&mut program(), "^Warpdesk$");
    let _path = desktop.offer(log.to_str().unwrap());
    desktop.xdotool(&["key", "ctrl+v"]);
    eventually(|| desktop.find("^my l"));
    let _pattern = desktop.offer("grün");
    desktop.xdotool(&["key", "ctrl+f", "sleep", "1", "key", "ctrl+v", "sleep", "1"]);
    desktop.expect_matches("grün 1\ngrün 3\n");
}

#[test]
#[ignore = "needs Xvfb, xdotool, xclip and zenity"]
fn a_chart_is_copied_and_saved_as_png() {
    let desktop = Desktop::start();
    desktop.folder.write("codes", "ACGT\nACGA\n");
    let (_app, window) = desktop.open(program().arg("codes"), "^codes");
    // The chart of distances is at the left. Its menu's entries are at these heights.
    let choose = |entry: &str| {
        desktop.xdotool(&["sleep", "2", "mousemove", "200", "400", "sleep", "0.3", "click", "3"]);
        desktop.xdotool(&["sleep", "1", "mousemove", "250", entry, "sleep", "0.5", "click", "1"]);
    };
    let copied = eventually(|| {
        choose("443");
        desktop.xdotool(&["sleep", "2"]);
        image::load_from_memory(&desktop.clipboard("image/png")).ok()
    });
    choose("418");
    // The dialog is on its way, so the key does nothing.
    desktop.use_dialog(&window, "shift", "chart.png");
    let saved = eventually(|| image::open(desktop.folder.path().join("chart.png")).ok());
    for png in [copied, saved] {
        assert!((400..440).contains(&png.width()) && (400..520).contains(&png.height()));
        let accent = |pixel: &&image::Rgb<u8>| pixel.0 == [0x5B, 0x9D, 0xFF];
        assert!(png.into_rgb8().pixels().filter(accent).count() > 1000);
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and xclip"]
fn a_terminated_window_comes_back_as_it_was() {
    let desktop = Desktop::start();
    desktop.folder.write("log", "12:00 one\n12:01 two\n");
    let (mut app, _) = desktop.open(program().arg("log"), "^log");
    desktop.xdotool(&["sleep", "1", "type", "two"]);
    desktop.expect_matches("12:01 two\n");
    // This comes too late for the delayed writing of the settings.
    desktop.xdotool(&["key", "ctrl+t"]);
    desktop.xdotool(&["key", "ctrl+e", "search", "--sync", "--name", "^server.log"]);
    // SAFETY: signals our own child, which has not been waited for.
    unsafe { libc::kill(app.0.id() as i32, libc::SIGTERM) };
    eventually(|| app.0.try_wait().unwrap());

    let (_app, _) = desktop.open(&mut program(), "^server.log");
    let _other = desktop.offer("something else");
    desktop.xdotool(&["key", "ctrl+w"]);
    eventually(|| desktop.find("^log"));
    desktop.expect_matches("12:01 two\n");
}

#[test]
#[ignore = "needs the prefix that .ci/windows makes"]
fn under_wine_the_window_searches_a_file_and_lets_its_writer_replace_it() {
    let desktop = Desktop::start();
    let folder = std::path::PathBuf::from(std::env::var_os("WARPDESK_WINDOWS_FOLDER").unwrap());
    desktop.folder.write("my lög.txt", "12:00 fine\r\n".repeat(50_000) + "12:01 broken\r\n");
    let mut wine = Command::new("wine");
    let (mut app, _) =
        desktop.open(wine.arg(folder.join("warpdesk.exe")).arg("my lög.txt"), "^my l");
    desktop.xdotool(&["sleep", "3", "type", "--delay", "200", "broken"]);
    desktop.expect_matches("12:01 broken\n");

    let mut writer = Command::new("wine");
    let mut writer =
        desktop.spawn(writer.args(["cmd", "/c", "echo", "broken", "again>", "my lög.txt"]));
    assert!(writer.0.wait().unwrap().success());
    desktop.xdotool(&["key", "F5"]);
    desktop.expect_matches("broken again\n");
    desktop.xdotool(&["key", "ctrl+q"]);
    assert!(eventually(|| app.0.try_wait().unwrap()).success());
}
