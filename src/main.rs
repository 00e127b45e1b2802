// A double click opens no console. `warpdesk::main` attaches to the caller's for the command line.
#![windows_subsystem = "windows"]

fn main() {
    warpdesk::main()
}
