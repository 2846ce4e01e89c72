// A junction is the only link that every user of Windows can make. Go takes one for a link only with these settings.
// Without them, an excluded folder that is reached through a junction would not be recognised.
//go:debug winsymlink=0
//go:debug winreadlinkvolume=0

package main

// The manifest keeps Windows 11 24H2 and later from opening a console window when Task Scheduler starts hubsync.
// The linker adds the compiled file to the program.
//go:generate sh -c "echo '1 24 hubsync.manifest' | x86_64-w64-mingw32-windres -O coff -o manifest_windows_amd64.syso"
