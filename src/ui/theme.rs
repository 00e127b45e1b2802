//! Every colour, font and spacing, named by purpose.

use std::sync::Arc;

use egui::{
    Color32, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke,
    TextStyle, Theme, vec2,
};

pub const GAP: f32 = 8.0;
pub const RADIUS: u8 = 5;
pub const CONTROL_HEIGHT: f32 = 26.0;
pub const ROW_HEIGHT: f32 = 21.0;
/// How much of a stale result still shows.
pub const STALE_OPACITY: f32 = 0.4;

pub struct Palette {
    /// Behind data.
    pub canvas: Color32,
    pub panel: Color32,
    /// Buttons and dividers.
    pub raised: Color32,
    pub text: Color32,
    pub text_secondary: Color32,
    pub text_faint: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    /// Matches, differences and overlays.
    pub mark: Color32,
    pub good: Color32,
    pub bad: Color32,
    /// For classes of characters and for phases.
    pub series: [Color32; 6],
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    canvas: rgb(0x0F1115),
    panel: rgb(0x181B21),
    raised: rgb(0x272B34),
    text: rgb(0xE8EAEE),
    text_secondary: rgb(0xB0B7C3),
    text_faint: rgb(0x818A9A),
    accent: rgb(0x5B9DFF),
    on_accent: rgb(0x08111F),
    mark: rgb(0xF5B942),
    good: rgb(0x4CC38A),
    bad: rgb(0xFF7B72),
    series: [
        rgb(0x5B9DFF),
        rgb(0x4CC38A),
        rgb(0xE8A13C),
        rgb(0x8E99AB),
        rgb(0xEE6F7C),
        rgb(0xB28DF2),
    ],
};

const LIGHT: Palette = Palette {
    canvas: rgb(0xFFFFFF),
    panel: rgb(0xF2F4F7),
    raised: rgb(0xE0E4EA),
    text: rgb(0x15181E),
    text_secondary: rgb(0x444C5A),
    text_faint: rgb(0x68717F),
    accent: rgb(0x1F63DC),
    on_accent: rgb(0xFFFFFF),
    mark: rgb(0xB86A00),
    good: rgb(0x177D4D),
    bad: rgb(0xC62F2F),
    series: [
        rgb(0x3273E8),
        rgb(0x1F9D63),
        rgb(0xD98A12),
        rgb(0x7A8597),
        rgb(0xDB4A5A),
        rgb(0x8B5CD6),
    ],
};

impl Palette {
    /// `color` as a tint of the canvas.
    pub fn wash(&self, color: Color32) -> Color32 {
        self.canvas.lerp_to_gamma(color, 0.22)
    }
}

pub fn palette(ui: &egui::Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("strong".into()))
}

pub const fn body() -> FontId {
    FontId::proportional(13.0)
}

pub const fn small() -> FontId {
    FontId::proportional(11.5)
}

pub const fn code() -> FontId {
    FontId::monospace(12.5)
}

pub fn install(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (family, name, bytes) in [
        (body().family, "Inter", &include_bytes!("../../assets/fonts/Inter-Regular.otf")[..]),
        (
            strong(0.0).family,
            "Inter SemiBold",
            include_bytes!("../../assets/fonts/Inter-SemiBold.otf"),
        ),
    ] {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, [&[name.to_owned()], &fallbacks[..]].concat());
    }
    context.set_fonts(fonts);
    context.style_mut_of(Theme::Dark, |style| restyle(style, &DARK));
    context.style_mut_of(Theme::Light, |style| restyle(style, &LIGHT));
}

fn restyle(style: &mut egui::Style, palette: &Palette) {
    style.text_styles.extend([
        (TextStyle::Small, small()),
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Monospace, code()),
        (TextStyle::Heading, strong(17.0)),
    ]);
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP);
    spacing.button_padding = vec2(10.0, 4.0);
    spacing.interact_size.y = CONTROL_HEIGHT;
    spacing.slider_width = 160.0;
    spacing.slider_rail_height = 4.0;
    spacing.menu_margin = Margin::same(6);

    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.panel;
    visuals.extreme_bg_color = palette.canvas;
    visuals.faint_bg_color = palette.panel;
    visuals.window_stroke = Stroke::new(1.0, palette.raised);
    visuals.window_corner_radius = CornerRadius::same(RADIUS + 1);
    visuals.menu_corner_radius = visuals.window_corner_radius;
    visuals.popup_shadow =
        Shadow { offset: [0, 4], blur: 16, spread: 0, color: Color32::from_black_alpha(48) };
    visuals.selection.bg_fill = palette.panel.lerp_to_gamma(palette.accent, 0.28);
    visuals.selection.stroke = Stroke::new(1.0, palette.accent.lerp_to_gamma(palette.text, 0.3));
    visuals.weak_text_color = Some(palette.text_faint);
    visuals.hyperlink_color = palette.accent;
    visuals.error_fg_color = palette.bad;
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.45 };
    visuals.text_cursor.stroke.color = palette.accent;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;

    let lifted = |amount| palette.raised.lerp_to_gamma(palette.text, amount);
    let widgets = &mut visuals.widgets;
    for (state, fill, text) in [
        (&mut widgets.noninteractive, palette.panel, palette.text_secondary),
        (&mut widgets.inactive, palette.raised, palette.text),
        (&mut widgets.hovered, lifted(0.08), palette.text),
        (&mut widgets.active, lifted(0.16), palette.text),
        (&mut widgets.open, lifted(0.08), palette.text),
    ] {
        (state.bg_fill, state.weak_bg_fill, state.fg_stroke) = (fill, fill, Stroke::new(1.0, text));
        (state.bg_stroke, state.corner_radius, state.expansion) =
            (Stroke::NONE, RADIUS.into(), 0.0);
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, palette.raised);
}
