"""Every error that Waypost raises on purpose. Each message names the cause and the way out."""


class WaypostError(Exception):
    """The root of the tree: safe to show to a person as it is."""


class NotFoundError(WaypostError):
    """A ref, file or folder that does not exist."""


class InputError(WaypostError):
    """Text, an event or an argument that cannot be used."""


class RefusedError(WaypostError):
    """A request that is well formed, but that a gate or a later change forbids."""


class SettingsError(WaypostError):
    """A settings file that cannot be read."""


class StoreError(WaypostError):
    """A store that cannot be opened, read or written."""


class ModelError(WaypostError):
    """A model could not be fetched, loaded or reached."""
