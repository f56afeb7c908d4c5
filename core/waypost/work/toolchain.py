"""Names a project's toolchain from its marker files, or from the work that was done in it."""

import os
from collections import Counter
from collections.abc import Sequence

from waypost.files import names_in
from waypost.work.digest import Digest

_MARKERS = {
    "pyproject.toml": "Python",
    "setup.py": "Python",
    "requirements.txt": "Python",
    "tsconfig.json": "TypeScript",
    "package.json": "Node",
    "deno.json": "Deno",
    "Cargo.toml": "Rust",
    "go.mod": "Go",
    "pom.xml": "Maven",
    "build.gradle": "Gradle",
    "build.gradle.kts": "Gradle",
    "CMakeLists.txt": "CMake",
    "Gemfile": "Ruby",
    "composer.json": "PHP",
    "mix.exs": "Elixir",
    "Package.swift": "Swift",
    "pubspec.yaml": "Dart",
    "uv.lock": "uv",
    "poetry.lock": "Poetry",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "mise.toml": "mise",
    "justfile": "just",
    "Makefile": "make",
}
_LANGUAGES = {
    "C": ".c .h",
    "C#": ".cs",
    "C++": ".cc .cpp .hpp",
    "Elixir": ".ex .exs",
    "Go": ".go",
    "Java": ".java",
    "JavaScript": ".js .jsx .mjs",
    "Kotlin": ".kt",
    "PHP": ".php",
    "Python": ".py",
    "Ruby": ".rb",
    "Rust": ".rs",
    "Swift": ".swift",
    "TypeScript": ".ts .tsx",
}
_BY_SUFFIX = {suffix: name for name, suffixes in _LANGUAGES.items() for suffix in suffixes.split()}
_RUNNERS = {*_MARKERS.values(), "cargo", "poetry", "mvn", "dotnet"}
_MOST = 5


def toolchain(root: str, sessions: Sequence[Digest]) -> list[str]:
    return marked_toolchain(root) or _seen_in(sessions)


def marked_toolchain(root: str) -> list[str]:
    present = set(names_in(root))
    return list(dict.fromkeys(name for file, name in _MARKERS.items() if file in present))[:_MOST]


def _seen_in(sessions: Sequence[Digest]) -> list[str]:
    suffixes = (os.path.splitext(path)[1] for digest in sessions for path in digest.files)
    languages = Counter(_BY_SUFFIX[suffix] for suffix in suffixes if suffix in _BY_SUFFIX)
    programs = (c.command.split()[0] for digest in sessions for c in digest.checks if c.passed)
    runners = Counter(program for program in programs if program in _RUNNERS)
    return [name for name, _ in (*languages.most_common(1), *runners.most_common(1))]
