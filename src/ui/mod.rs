//! The window.
//!
//! The [`shell`] is the frame that all tabs share: menus, the open file, progress and status. A
//! tab says on every frame which results it wants; a [`task::Task`] turns a change in that wish
//! into a job on the [`worker`], and keeps the last result on screen until the next one arrives.

mod commands;
mod files;
mod heap;
mod routing;
mod settings;
mod shell;
#[cfg(target_os = "linux")]
mod system_theme;
mod tabs;
mod task;
mod theme;
mod widgets;
mod worker;

use std::path::PathBuf;

pub use shell::{App, Launch};

use crate::error::{Error, Result};

const ICON: &[u8] = include_bytes!("../../assets/warpdesk.png");

/// Opens the window, and returns when it has been closed.
pub fn run(files: Vec<PathBuf>) -> Result<()> {
    crate::output::exit_cleanly_on_interrupt();
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("warpdesk")
        .with_icon(eframe::icon_data::from_png_bytes(ICON).unwrap_or_default())
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([900.0, 600.0])
        .with_drag_and_drop(true);
    let options = eframe::NativeOptions {
        viewport,
        event_loop_builder: Some(Box::new(prefer_x11)),
        ..Default::default()
    };
    let create = |context: &eframe::CreationContext| {
        #[cfg(target_os = "linux")]
        system_theme::follow(&context.egui_ctx);
        let launch = Launch { files, has_system_dialogs: true };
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

/// winit delivers no dropped files on Wayland, so XWayland is used where it is there.
fn prefer_x11(_builder: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(_builder);
    }
}
