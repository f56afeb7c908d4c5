"""Completion scripts, written from the commands themselves.

They are static. Typer's own start the program at every Tab, which takes a second.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from enum import EnumType, StrEnum
from typing import Any

Offers = Mapping[str, Sequence[tuple[str, str]]]
"""By the command so far, such as `beliefs promote`: each word that may follow, and its help."""


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


_BASH = """\
_waypost_offers() {{
    case "$1" in
{cases}
        *) return 1 ;;
    esac
}}
_waypost() {{
    local command="" offers word typed=${{COMP_WORDS[COMP_CWORD]}}
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        _waypost_offers "${{command:+$command }}$word" || break
        command="${{command:+$command }}$word"
    done
    _waypost_offers "$command"
    COMPREPLY=()
    for word in $offers; do
        [[ $word == "$typed"* && ($word != -* || $typed == -*) ]] && COMPREPLY+=("$word")
    done
    return 0
}}
complete -o default -F _waypost waypost
"""
_ZSH = """\
#compdef waypost
_waypost_offers() {{
    case "$1" in
{cases}
        *) return 1 ;;
    esac
}}
_waypost() {{
    local command="" word
    local -a offers
    for word in "${{(@)words[2,CURRENT-1]}}"; do
        _waypost_offers "${{command:+$command }}$word" || break
        command="${{command:+$command }}$word"
    done
    _waypost_offers "$command"
    [[ $PREFIX == -* ]] || offers=(${{offers:#-*}})
    _describe waypost offers || _files
}}
compdef _waypost waypost
"""
_FISH = """\
function __waypost_at
    set -l command
    for word in (commandline -opc)[2..]
        contains -- "$(string join ' ' -- $command $word)" {commands}; or break
        set -a command $word
    end
    test "$command" = "$argv[1]"
end
{cases}
"""


def script(root: Any, shell: Shell) -> str:
    """For the command line whose top group is `root`."""
    offers = dict(_offers(root, ""))
    write, template = {
        Shell.BASH: (_bash, _BASH),
        Shell.ZSH: (_zsh, _ZSH),
        Shell.FISH: (_fish, _FISH),
    }[shell]
    return template.format(cases="\n".join(write(offers)), commands=shlex.join(offers))


def _offers(command: Any, name: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    below = {n: each for n, each in getattr(command, "commands", {}).items() if not each.hidden}
    words = [(word, _first_line(each.help)) for word, each in below.items()]
    for parameter in command.params:
        about = _first_line(parameter.help)
        if parameter.param_type_name == "option":
            words += [(flag, about) for flag in parameter.opts if flag.startswith("--")]
        else:
            kind = parameter.type_descriptor.annotation
            choices = kind.__members__.values() if isinstance(kind, EnumType) else ()
            words += [(choice, about) for choice in map(str, choices)]
    yield name, words
    for word, each in below.items():
        yield from _offers(each, f"{name} {word}".strip())


def _bash(offers: Offers) -> Iterator[str]:
    for name, words in offers.items():
        yield f"        '{name}') offers={shlex.quote(' '.join(word for word, _ in words))} ;;"


def _zsh(offers: Offers) -> Iterator[str]:
    for name, words in offers.items():
        yield f"        '{name}') offers=({shlex.join(map(':'.join, words))}) ;;"


def _fish(offers: Offers) -> Iterator[str]:
    for name, words in offers.items():
        there = f'''-n "__waypost_at '{name}'"'''
        for word, about in words:
            offer = f"-l {word[2:]}" if word.startswith("--") else f"-f -a {word}"
            yield f"complete -c waypost {there} {offer} -d {shlex.quote(about)}"


def _first_line(text: str | None) -> str:
    return (text or "").partition("\n")[0]
