//! The window. Imports run one way:
//!
//! ```text
//! shell  ->  workspace  ->  document  ->  tabs  ->  tab  ->  widgets, files  ->  task  ->  lanes
//! ```
//!
//! A frame first updates and then draws. In the update, each document's [`tab::Tab`] says which
//! results it wants; a [`task::Task`] turns a change in that wish into a job in one of the
//! [`lanes`], and keeps the last result on screen until the next one arrives. Drawing edits only
//! parameters, and asks for anything else with an action.

mod commands;
mod document;
mod files;
mod heap;
mod hints;
mod lanes;
mod read_as;
mod routing;
mod settings;
mod shell;
#[cfg(target_os = "linux")]
mod system_theme;
mod tab;
mod tabs;
mod task;
mod theme;
mod widgets;
mod workspace;

use std::path::PathBuf;

pub use shell::{App, Launch};

use crate::error::{Error, Result};

const APP_ID: &str = "warpdesk";
/// At 200%, this still fits a 1080p screen with its task bar and the title bar.
const SMALLEST_SIZE: [f32; 2] = [800.0, 440.0];
const ICON: &[u8] = include_bytes!("../../assets/warpdesk.png");

/// Opens the window, and returns when it has been closed.
pub fn run(files: Vec<PathBuf>) -> Result<()> {
    // The number of heaps is fixed once the graphics driver has started its threads.
    heap::keep_little_spare();
    crate::output::exit_cleanly_on_interrupt();
    let viewport = egui::ViewportBuilder::default()
        .with_app_id(APP_ID)
        .with_icon(eframe::icon_data::from_png_bytes(ICON).unwrap_or_default())
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size(SMALLEST_SIZE)
        .with_drag_and_drop(true);
    let options = eframe::NativeOptions {
        viewport,
        event_loop_builder: Some(Box::new(prefer_x11)),
        ..Default::default()
    };
    let create = |context: &eframe::CreationContext| {
        let settings_folder = eframe::storage_dir(APP_ID);
        let launch = Launch { files, settings_folder, is_on_desktop: true, gpu_memory: None };
        Ok(Box::new(App::new(&context.egui_ctx, context.storage, launch)?) as Box<dyn eframe::App>)
    };
    eframe::run_native("Warpdesk", options, Box::new(create)).map_err(|error| {
        let cause = match error {
            eframe::Error::WinitEventLoop(_) => "no display was found".to_owned(),
            other => other.to_string(),
        };
        Error::invalid(format!(
            "the window cannot be opened: {cause}\n\
             The subcommands need no display: grep, histogram, shift, hamming, triangles (see --help)"
        ))
    })
}

/// winit delivers no dropped files on Wayland, so XWayland is used if it answers. winit gives no
/// second try, so that is found out before.
fn prefer_x11(_builder: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {
    #[cfg(target_os = "linux")]
    if std::env::var_os("WAYLAND_DISPLAY").is_some() && x11rb::connect(None).is_ok() {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(_builder);
    }
}
