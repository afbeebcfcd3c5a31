"""Sites on disk."""


def write_files(folder, files):
    """Writes {relative path: text or bytes} under `folder`, and returns it."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
