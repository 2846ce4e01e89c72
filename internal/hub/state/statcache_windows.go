package state

import "os"

func lstat(path string) (statData, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return statData{}, err
	}
	return statData{size: info.Size(), modified: info.ModTime().UnixNano(), changed: info.ModTime().UnixNano()}, nil
}
