"""A small window from which the file named in the argument can be dragged."""

import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, Gtk  # noqa: E402

button = Gtk.Button(label="Drag")
button.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
button.drag_source_add_uri_targets()
uri = Path(sys.argv[1]).as_uri()
button.connect("drag-data-get", lambda _button, _context, data, *_: data.set_uris([uri]))
window = Gtk.Window(title="Drag source")
window.set_default_size(100, 100)
window.add(button)
window.show_all()
Gtk.main()
