"""Every error that Waypost raises on purpose. Each message names the cause and the way out."""

import errno

FREE_SPACE = "The disk is full. Free some space and try again; nothing that was saved is lost."
MEND_STORE = (
    "Restore a backup with `waypost backup --restore FILE`, or with none, keep what can be read "
    "with `waypost store salvage`."
)


def cannot_write(name: object, error: OSError, otherwise: str = "Check that you may.") -> str:
    return f"Cannot write {name}: {error.strerror}. {way_out_of(error, otherwise)}"


def way_out_of(error: BaseException, otherwise: str) -> str:
    is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return FREE_SPACE if is_full else otherwise


class WaypostError(Exception):
    """The root of the tree: safe to show to a person as it is."""


class NotFoundError(WaypostError):
    """A ref, file or folder that does not exist."""


class InputError(WaypostError):
    """Text, an event or an argument that cannot be used."""


class RefusedError(WaypostError):
    """A request that is well formed, but that a gate or a later change forbids."""


class ChangedError(RefusedError):
    """A decision about a record that has changed since its maker read it."""


class SettingsError(WaypostError):
    """A settings file that cannot be read."""


class StoreError(WaypostError):
    """A store that cannot be opened, read or written."""


class ModelError(WaypostError):
    """A model could not be fetched, loaded or reached."""


class QuotaError(ModelError):
    """The account has used up what it may for now. The work pauses, and has not failed."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds
        """Until it resets, if that is known."""
