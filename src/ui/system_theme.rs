//! The desktop's choice of light or dark, which winit does not report on Linux.

use egui::Theme;
use futures_lite::StreamExt;
use zbus::zvariant::{OwnedValue, Value};

const SETTING: (&str, &str) = ("org.freedesktop.appearance", "color-scheme");

/// Keeps the theme that "Follow the system" uses in step with the desktop portal, if there is one.
/// Returns only when the portal has gone.
pub fn follow(context: &egui::Context) {
    _ = pollster::block_on(watch(context));
}

async fn watch(context: &egui::Context) -> zbus::Result<()> {
    let bus = zbus::Connection::session().await?;
    let (name, path) = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop");
    let portal = zbus::Proxy::new(&bus, name, path, "org.freedesktop.portal.Settings").await?;
    let setting = [(0, SETTING.0), (1, SETTING.1)];
    let mut changes = portal.receive_signal_with_args("SettingChanged", &setting).await?;
    loop {
        let scheme: OwnedValue = portal.call("Read", &SETTING).await?;
        context.options_mut(|options| options.fallback_theme = theme_of(&scheme));
        context.request_repaint();
        if changes.next().await.is_none() {
            return Ok(());
        }
    }
}

/// 1 asks for dark. Desktops report their ordinary light look as 0, "no preference".
fn theme_of(scheme: &Value) -> Theme {
    match scheme {
        Value::Value(inner) => theme_of(inner),
        Value::U32(1) => Theme::Dark,
        _ => Theme::Light,
    }
}
