"""What page tests share."""

import json


class Vault:
    def __init__(self, root):
        self.root = root

    def save(self, path, body="", **frontmatter):
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in frontmatter.items())
        return self.save_bytes(path, (f"---\n{front}---\n{body}" if front else body).encode())

    def save_bytes(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def text(self, path):
        return (self.root / path).read_bytes().decode()

    def files(self):
        """Hidden ones too."""
        found = (file for file in self.root.rglob("*") if file.is_file())
        return sorted(file.relative_to(self.root).as_posix() for file in found)


def block(path, text, digest=""):
    expected = f" digest={digest}" if digest else ""
    return f"---FILE: knowledge/{path}{expected}---\n{text}\n---END FILE---\n"


def found(wp, query, **options):
    return [hit.page.id for hit in wp.pages.search(query, **options)]


def codes(wp, **options):
    """Of errors and warnings, by page."""
    findings = (each for each in wp.pages.validate(**options) if each.code != "orphan")
    return sorted((each.path.removeprefix("knowledge/"), each.code) for each in findings)
