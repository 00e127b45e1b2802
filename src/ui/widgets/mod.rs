//! The pieces that all tabs are built from.

mod answer;
mod arrangement;
mod charts;
mod controls;
mod field;
mod hex;
mod layout;
pub mod outbox;
mod rows;
mod side_pane;
mod table;
mod tabular;
mod text;

pub use answer::{Figure, Remarks, figures, headline, headline_in, short_headline};
pub use arrangement::Arrangement;
pub use charts::{
    PICTURE_MENU_WIDTH, chart, chart_with_key, legend_entry, log_label, log_marks, marks_at,
    picture_menu, plot, save_picture, short_number,
};
pub use controls::{
    Icon, dropdown, menu, menu_look, primary_button, quiet_button, right_click_menu, segmented,
    slider, submenu, toggle,
};
pub use field::{Field, MAX_TYPED, refuse_long_text, was_submitted};
pub use hex::{Hex, Selection, cut_to_len, range_fields};
pub use layout::{bar, card, centred_row, columns, modal};
pub use rows::{Copied, Rows, SCROLLBAR_WIDTH, View};
pub use side_pane::{Side, SidePane};
pub use table::Table;
pub use tabular::{Cell, Column, Sort, Tabular};
pub use text::{caption, faint, message, notice, one_line, sentence};
