package project

import (
	"cmp"
	"strings"

	"hubsync/internal/base/files"
	"hubsync/internal/hub"
)

// homeOf returns the machine's home folder, or else the one that dir seems to lie in.
func (o origin) homeOf(dir string) string {
	if o.home != "" && (o.here || files.Holds(o.home, dir)) {
		return o.home
	}
	return cmp.Or(usualHome(dir), o.home)
}

// usualHome returns the home folder that dir lies in, if that is where systems put them.
func usualHome(dir string) string {
	dir = files.CleanPath(dir)
	if files.Holds("/root", dir) {
		return "/root"
	}
	parts := strings.Split(dir, "/")
	// C:/Users, /c/Users and /mnt/c/Users are one folder, and /var/home is the usual one on some systems.
	for i := 1; i < min(len(parts)-1, 4); i++ {
		if strings.EqualFold(parts[i], "Users") || parts[i] == "home" && (i == 1 || parts[i-1] == "var") {
			return strings.Join(parts[:i+2], "/")
		}
	}
	return ""
}

const (
	homesFile    = "homes.json"
	homesVersion = 1
)

// RememberHomes notes other machines' home folders by machine, so that the gate knows what ~ stands for there.
func RememberHomes(h *hub.Hub, homes map[string]string) error {
	known, err := files.Load[map[string]string](h.SharedPrivate(homesFile), homesVersion)
	if err != nil {
		return err
	}
	if known == nil {
		known = map[string]string{}
	}
	changed := false
	for machine, home := range homes {
		if home != "" && known[machine] != home {
			known[machine] = home
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return files.Save(h.SharedPrivate(homesFile), homesVersion, known)
}

func readHomes(h *hub.Hub) map[string]string {
	if h.Root == "" {
		return nil
	}
	// Without them, fewer sessions count as shared, which is the safe side.
	homes, _ := files.Load[map[string]string](h.SharedPrivate(homesFile), homesVersion)
	return homes
}
