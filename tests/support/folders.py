"""Sites on disk."""


def write_files(folder, files):
    """Writes {relative path: text or bytes} under `folder`, and returns it."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def files_in(folder):
    """Gives {relative path: bytes} for the files under `folder`, without Git's own."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in paths.items() if not name.startswith(".git/")}
