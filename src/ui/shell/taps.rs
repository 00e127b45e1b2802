//! Makes every press last for a frame.
//!
//! Sliders and scrollbars act while a button is down, so they would miss a press and its release in
//! one frame, as a tap on a touchpad gives.

use egui::{Context, Event, Plugin, RawInput, Ui};

#[derive(Default)]
pub struct Taps {
    /// A release and all that came after it, in order.
    postponed: Vec<Event>,
}

fn is_button(event: &Event, is_down: bool) -> bool {
    matches!(event, Event::PointerButton { pressed, .. } if *pressed == is_down)
}

impl Plugin for Taps {
    fn debug_name(&self) -> &'static str {
        "taps"
    }

    fn input_hook(&mut self, _: &Context, input: &mut RawInput) {
        input.events.splice(..0, self.postponed.drain(..));
        let mut from_press =
            input.events.iter().enumerate().skip_while(|it| !is_button(it.1, true));
        if let Some((release, _)) = from_press.find(|it| is_button(it.1, false)) {
            self.postponed = input.events.split_off(release);
        }
    }

    fn on_end_pass(&mut self, ui: &mut Ui) {
        if !self.postponed.is_empty() {
            ui.ctx().request_repaint();
        }
    }
}
