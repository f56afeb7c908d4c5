"""What a repository keeps when it is moved or cloned, by which it is known again.

The hook imports this once a repository's configuration has changed: the standard library alone.
"""

import os
import re
from dataclasses import dataclass
from urllib.parse import unquote

from waypost.checkout import Checkout
from waypost.files import short_key
from waypost.git import ask_git

# https://user@host:443/team/app.git and git@host:team/app both become host/team/app.
_NETWORK_REMOTE = re.compile(r"(?:\w[\w+.-]*://)?(?:[^/]*@)?([^/:]{2,})(?::\d+(?=/))?[:/]+(.+)")
_OTHER_SPELLINGS = (
    # ssh.dev.azure.com/v3/team/web/app
    (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
    # team.visualstudio.com/defaultcollection/web/_git/app
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    # dev.azure.com/team/_git/app, where the project is called as the repository is
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
    (r"/_(?:git|ssh)/(?:_optimized/|_full/)?", "/"),
    # ssh.github.com, altssh.gitlab.com
    (r"^(?:www|ssh|altssh)\.(?=[^/]+\.)", ""),
    # Bitbucket Data Center's git.example/scm/team/app
    (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),
)
_MOST_CLONE_HOPS = 5


@dataclass(frozen=True)
class Fingerprint:
    path: str
    remote: str = ""
    root_commit: str = ""
    birth: str = ""
    """Tells a clone from another that has taken its place."""


def fingerprint(checkout: Checkout) -> Fingerprint:
    if not checkout.git_dir:
        return Fingerprint(checkout.root)
    roots = _git(checkout, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return Fingerprint(
        checkout.repository, origin(checkout), roots.partition("\n")[0], _birth(checkout)
    )


def is_still(checkout: Checkout, remote: str, root_commit: str, birth: str) -> bool:
    """Whether this is the repository that had this remote, first commit and birth at the same path.

    A plain folder stays itself through `git init`. Where git cannot be asked, nothing has changed.
    """
    if not checkout.git_dir:
        return not ((remote or root_commit) and os.path.isdir(checkout.root))
    now = origin(checkout)
    if now and same_name(now, remote) and (now == usual_spelling(remote) or not root_commit):
        return True
    is_renamed = now and remote and not same_name(now, remote)
    if is_renamed and birth != _birth(checkout) and now == _cloned_from(checkout):
        return False  # though it may have grown from the same template
    is_held = not root_commit or _git(checkout, "cat-file", "-t", root_commit) == "commit"
    return is_held or not _git(checkout, "rev-parse", "--git-dir")


def origin(checkout: Checkout, hops: int = 0) -> str:
    """Where the repository came from, after `insteadOf`."""
    listed = re.findall(r"(?m)^(.+)\t(.+) \(fetch\)", _git(checkout, "remote", "--verbose"))
    urls = dict(listed)
    return _located(urls.get("origin") or next(iter(urls.values()), ""), checkout, hops)


def usual_spelling(remote: str) -> str:
    """Of `host/path`, where a service has several for one repository."""
    if os.path.isabs(remote):
        return remote
    for other, usual in _OTHER_SPELLINGS:
        remote = re.sub(other, usual, remote)
    return unquote(remote)


def same_name(one: str, other: str, parts: int = 1) -> bool:
    """A fork, a mirror and a repository that changed hands keep the end of their address."""
    ends = [re.split(r"[\\/]", usual_spelling(remote))[-parts:] for remote in (one, other)]
    return bool(one) and ends[0] == ends[1]


def network_remote(url: str) -> str:
    """As `host/path`, without any password. Empty for a folder."""
    is_local = url.startswith(("file://", ".", "/")) or ":" not in url[2:]
    if is_local or not (match := _NETWORK_REMOTE.fullmatch(url)):
        return ""
    return usual_spelling(f"{match[1]}/{match[2].rstrip('/').removesuffix('.git')}".lower())


def _located(url: str, checkout: Checkout, hops: int = 0) -> str:
    """A clone of a local clone takes that one's origin."""
    if (remote := network_remote(url)) or not url:
        return remote
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    path = os.path.realpath(os.path.join(checkout.repository, path))
    path = path.removesuffix(f"{os.sep}.git")
    source = Checkout.around(path)
    if source.root != path or not source.git_dir or hops == _MOST_CLONE_HOPS:
        return path
    return origin(source, hops + 1) or source.repository


def _birth(checkout: Checkout) -> str:
    return short_key(checkout.first_move)


def _cloned_from(checkout: Checkout) -> str:
    """The reflog opens with it, until that line expires."""
    url = checkout.first_move.partition("\tclone: from ")[2]
    return url and _located(_git(checkout, "ls-remote", "--get-url", "--", url), checkout)


def _git(checkout: Checkout, *arguments: str) -> str:
    return ask_git(checkout.root, *arguments).strip()
