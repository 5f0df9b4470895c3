# SPDX-License-Identifier: GPL-2.0
"""What the tests of the writers share."""
import os
import stat

# They need no account.
STRANGER, CALLER = 4701, 4702
REFUSED = rf"the link '\S+' belongs to another user \(uid {STRANGER}\)"


def link(path, target, owner):
    os.symlink(target, path)
    os.lchown(path, owner, owner)


def shared_folder(path):
    """One like /tmp."""
    path.mkdir()
    path.chmod(0o1777)
    return path


def snapshot(folder):
    """The owner, mode and contents of all that is below it, hidden or not."""
    def facts(path):
        st = path.lstat()
        return (st.st_uid, st.st_mode, os.readlink(path) if stat.S_ISLNK(st.st_mode) else
                path.read_bytes() if stat.S_ISREG(st.st_mode) else None)
    return {str(path.relative_to(folder)): facts(path) for path in [folder, *folder.rglob("*")]}


def not_private(path, owner=None):
    """What is not 0600 or 0700, or not the owner's, at the path or below it."""
    found = [(str(each), each.stat()) for each in [path, *(path.rglob("*") if path.is_dir() else [])]]
    return [(name, oct(st.st_mode), st.st_uid) for name, st in found
            if st.st_mode not in (stat.S_IFREG | 0o600, stat.S_IFDIR | 0o700) or owner not in (None, st.st_uid)]
