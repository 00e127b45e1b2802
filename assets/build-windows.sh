#!/usr/bin/env bash
# Builds target/warpdesk-VERSION-windows-x86_64.zip, and prints its path.
# Needs cargo with the target x86_64-pc-windows-gnu, MinGW-w64 and zip. Takes a cargo profile.
set -euo pipefail
cd "$(dirname "$0")/.."
profile=${1:-release}
triple=x86_64-pc-windows-gnu
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
version=$(cargo pkgid | sed 's/.*[#@]//')
name=warpdesk-$version-windows-x86_64
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

x86_64-w64-mingw32-windres -I assets -o "$root/resources.o" <<RESOURCES
1 ICON "warpdesk.ico"
1 VERSIONINFO FILEVERSION ${version//./,},0 {
    BLOCK "StringFileInfo" { BLOCK "040904B0" {
        VALUE "FileDescription", "Warpdesk"
        VALUE "ProductName", "Warpdesk"
        VALUE "ProductVersion", "$version"
    } }
    BLOCK "VarFileInfo" { VALUE "Translation", 0x409, 1200 }
}
RESOURCES
cargo rustc --locked --profile "$profile" --target $triple --bin warpdesk -- -C "link-arg=$root/resources.o"

folder=$root/$name
install -D -m 644 -t "$folder/docs" docs/*
install -m 644 README.md "$folder"
install -m 644 assets/fonts/OFL.txt "$folder/Inter-OFL.txt"
install "$target/$triple/${profile/#dev/debug}/warpdesk.exe" "$folder"
# Shells neither wait for a window's program nor give it their console. They do both for this copy,
# and prefer it because of its name.
x86_64-w64-mingw32-objcopy --subsystem console "$folder/warpdesk.exe" "$folder/warpdesk.com"

rm -f "$target/$name.zip"
(cd "$root" && zip -q -r "$target/$name.zip" "$name")
echo "$target/$name.zip"
