package files

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Windows ignores a mode such as 0700. A new folder takes its parent's access list, which on a drive's root
// lets every user in.

// MakePrivate leaves a folder, and so all that it holds, to its owner and the system.
func MakePrivate(dir string) error {
	// Windows hands a new list down to every file below, which takes long in a large folder.
	if !IsExposed(dir) {
		return nil
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	// P stops inheritance from the parent, and OICI hands the full access (FA) down to files and folders.
	wanted, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;" + user.User.Sid.String() + ")(A;OICI;FA;;;SY)")
	if err != nil {
		return err
	}
	list, _, err := wanted.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}

// IsExposed reports whether the folder lets in other users. Administrators, like root, can read it anyway.
func IsExposed(dir string) bool {
	security, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || security == nil {
		return IsDir(dir)
	}
	// A disk without permissions has no list, and lets everybody in.
	list, _, err := security.DACL()
	if err != nil || list == nil {
		return true
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return true
	}
	trusted := []windows.WELL_KNOWN_SID_TYPE{
		windows.WinLocalSystemSid, windows.WinBuiltinAdministratorsSid, windows.WinCreatorOwnerSid,
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, i, &entry) != nil {
			return true
		}
		who := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		if entry.Header.AceType == windows.ACCESS_ALLOWED_ACE_TYPE &&
			!who.Equals(user.User.Sid) && !slices.ContainsFunc(trusted, who.IsWellKnown) {
			return true
		}
	}
	return false
}
