#!/usr/bin/env bash
# Builds target/warpdesk_VERSION_ARCH.deb. Needs cargo and dpkg-deb.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked
target=${CARGO_TARGET_DIR:-target}
program=$target/release/warpdesk
version=$("$program" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
umask 022
chmod 755 "$root"

place() { install -D -m "${3:-644}" "$1" "$root/usr/$2"; }
place "$program" bin/warpdesk 755
place assets/warpdesk.desktop share/applications/warpdesk.desktop
place assets/warpdesk-mime.xml share/mime/packages/warpdesk.xml
place assets/warpdesk.svg share/icons/hicolor/scalable/apps/warpdesk.svg
place assets/warpdesk.png share/icons/hicolor/128x128/apps/warpdesk.png
place assets/fonts/OFL.txt share/doc/warpdesk/Inter-OFL.txt
for page in docs/*; do place "$page" "share/doc/warpdesk/${page#docs/}"; done
"$program" completions bash | place /dev/stdin share/bash-completion/completions/warpdesk
"$program" completions zsh | place /dev/stdin share/zsh/vendor-completions/_warpdesk
"$program" completions fish | place /dev/stdin share/fish/vendor_completions.d/warpdesk.fish

# The window's libraries are loaded at run time, so no tool can read this list off the program.
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<CONTROL
Package: warpdesk
Version: $version
Architecture: $architecture
Maintainer: $(git config user.name || echo Warpdesk) <$(git config user.email || echo root@localhost)>
Section: utils
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2)), libgcc-s1, libgl1, libegl1, libx11-6,
 libx11-xcb1, libxcb1, libxcursor1, libxi6, libxkbcommon0, libxkbcommon-x11-0, libwayland-client0,
 libwayland-egl1, libfontconfig1, libdbus-1-3, zenity | xdg-desktop-portal-backend
Recommends: xwayland, fonts-noto-core, fonts-noto-cjk
Description: search, count and compare in very large files
 Regular expression search, histograms, shift ciphers, Hamming pairs and
 triangle counts, on an NVIDIA GPU if there is one and on all CPU cores if not.
CONTROL
dpkg-deb --root-owner-group --build "$root" "$target/warpdesk_${version}_$architecture.deb"
